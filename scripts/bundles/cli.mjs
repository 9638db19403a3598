// Split into chunks, so that a command's code and libraries are read only when it runs.
export default {
  entryPoints: ["programs/cli/main.ts"],
  outdir: "dist/cli",
  outExtension: { ".js": ".mjs" },
  format: "esm",
  splitting: true,
  external: ["cdktf", "constructs", "@cdktf/*"],
  // The sources, and some libraries, are CommonJS.
  banner: {
    js: [
      'import { createRequire as createRequireForBundle } from "node:module";',
      "const require = createRequireForBundle(import.meta.url), __dirname = import.meta.dirname;",
    ].join("\n"),
  },
};
