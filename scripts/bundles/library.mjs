// The library as one CommonJS file that loads each dependency when it is first used. The providers' bindings are
// megabytes each, and a stack uses few of them.
import { readFileSync, writeFileSync } from "node:fs";
import { transformSync } from "@swc/core";

const outfile = "dist/library/index.js";

const lazyImports = {
  name: "lazy-imports",
  setup(build) {
    build.onEnd(({ errors }) => {
      if (errors.length > 0) return;
      const { code, map } = transformSync(readFileSync(outfile, "utf8"), {
        jsc: { target: "esnext" },
        // The annotation lets an ES module import names from it.
        module: { type: "commonjs", lazy: true, importInterop: "node", exportInteropAnnotation: true },
        sourceMaps: true,
        inlineSourcesContent: false,
        inputSourceMap: readFileSync(`${outfile}.map`, "utf8"),
      });
      writeFileSync(outfile, `${code}//# sourceMappingURL=index.js.map\n`);
      writeFileSync(`${outfile}.map`, map);
    });
  },
};

export default {
  entryPoints: ["lib/index.ts"],
  outfile,
  format: "esm",
  packages: "external",
  keepNames: true,
  sourcemap: "external",
  // The package ships lib/ itself.
  sourcesContent: false,
  plugins: [lazyImports],
};
