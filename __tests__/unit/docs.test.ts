import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { RELEASE_COMMIT } from "../support/release-commit";

const ROOT = join(__dirname, "..", "..");
const pages = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].map((path) => ({
  path,
  text: readFileSync(join(ROOT, path), "utf8"),
}));

const IMPORT = /^import [^;]*;\n/gm;

/** A sample is the body of a stack's constructor, where `host` and `cluster` exist unless it declares its own. */
function program(sample: string) {
  return `${sample.match(IMPORT)?.join("") ?? ""}
declare const host: import("cdktf-virtual-clusters").HostCluster;
declare const cluster: import("cdktf-virtual-clusters").VirtualCluster;
export function sample(this: import("cdktf").TerraformStack) {
${sample.replace(IMPORT, "")}
}
`;
}

const git = (...args: string[]) => execFileSync("git", args, { cwd: ROOT, encoding: "utf8" });
const releasedPages = () =>
  git("ls-tree", "-r", "--name-only", RELEASE_COMMIT, "README.md", "docs")
    .trim()
    .split("\n")
    .map((path) => ({ path, text: git("show", `${RELEASE_COMMIT}:${path}`) }));

test.each([
  ["the manual", () => pages],
  ["the manual of release 0.1.1", releasedPages],
])(
  "every TypeScript sample of %s compiles",
  (_, read) => {
    // Inside the project, so that the samples find its packages.
    mkdirSync(join(ROOT, "cdktf.out"), { recursive: true });

    const folder = mkdtempSync(join(ROOT, "cdktf.out", "samples-"));
    try {
      for (const { path, text } of read()) {
        [...text.matchAll(/^```(?:ts|typescript)\n([^]*?)^```/gm)].forEach(([, sample], index) =>
          writeFileSync(join(folder, `${path.replace(/\W/g, "-")}-${index + 1}.ts`), program(sample)),
        );
      }
      expect(readdirSync(folder)).toContain("README-md-1.ts");
      const config = {
        extends: join(ROOT, "tsconfig.json"),
        compilerOptions: {
          noUnusedLocals: false,
          exactOptionalPropertyTypes: true,
          noPropertyAccessFromIndexSignature: true,
          skipLibCheck: true,
        },
        include: ["*.ts"],
      };
      writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));
      const { stdout, status } = spawnSync(join(ROOT, "node_modules/.bin/tsc"), ["--project", folder], {
        encoding: "utf8",
      });
      expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
    } finally {
      rmSync(folder, { recursive: true });
    }
  },
  120_000,
);

test("every link leads to a file, and the README lists every page", () => {
  const links = pages.flatMap(({ path, text }) =>
    [...text.matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => ({
      path,
      target: join(dirname(path), target),
    })),
  );
  expect(links.filter(({ target }) => !existsSync(join(ROOT, target)))).toEqual([]);
  const listed = links.filter(({ path }) => path === "README.md").map(({ target }) => target);
  expect(pages.map(({ path }) => path).filter((path) => path !== "README.md" && !listed.includes(path))).toEqual([]);
});
