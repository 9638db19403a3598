// The program travels in a ConfigMap, which holds 1 MiB, and in each cluster's state. So it ships compressed.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { brotliCompressSync, constants } from "node:zlib";

const compress = {
  name: "compress",
  setup(build) {
    build.onEnd(({ errors }) => {
      if (errors.length > 0) return;
      const file = `${build.initialOptions.outdir}/main.js`;
      const params = { [constants.BROTLI_PARAM_QUALITY]: 9 };
      writeFileSync(`${file}.br`, brotliCompressSync(readFileSync(file), { params }));
      rmSync(file);
    });
  },
};

// The SDK describes every operation of a service in one file. A key like `[_xN]` could have side effects, so esbuild
// keeps the unused ones: 700 kB for EC2. Written out, the keys are plainly harmless.
const literalKeys = {
  name: "literal-keys",
  setup(build) {
    build.onLoad({ filter: /@aws-sdk.*schemas_\d+\.js$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      const names = new Map([...source.matchAll(/^const (_\w+) = ("\w+");$/gm)].map(([, name, text]) => [name, text]));
      return {
        contents: source.replace(/\[(_\w+)\]:/g, (key, name) => (names.has(name) ? `${names.get(name)}:` : key)),
      };
    });
  },
};

export default {
  entryPoints: ["programs/keeper/start.ts", "programs/keeper/main.ts"],
  outdir: "dist/keeper",
  minify: true,
  // start.ts hands the program a `require`, and no loader of ES modules.
  supported: { "dynamic-import": false },
  // Only the AWS SDK's ES modules let unused commands be dropped.
  mainFields: ["module", "main"],
  plugins: [literalKeys, compress],
};
