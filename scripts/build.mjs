// Builds dist/: the library with its types, and each program as a self-contained bundle.
import { execFileSync } from "node:child_process";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
execFileSync("node_modules/.bin/tsc", ["--project", "tsconfig.build.json"], { stdio: "inherit" });

for (const file of readdirSync(new URL("bundles", import.meta.url))) {
  const { default: options } = await import(`./bundles/${file}`);
  await build({ bundle: true, platform: "node", target: "node20", logLevel: "warning", ...options });
}

// For setup.sh.
writeFileSync("dist/.built", "");
