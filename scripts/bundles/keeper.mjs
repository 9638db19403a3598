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

export default {
  entryPoints: ["programs/keeper/start.ts", "programs/keeper/main.ts"],
  outdir: "dist/keeper",
  minify: true,
  // start.ts hands the program a `require`, and no loader of ES modules.
  supported: { "dynamic-import": false },
  // Only the AWS SDK's ES modules let unused commands be dropped.
  mainFields: ["module", "main"],
  plugins: [compress],
};
