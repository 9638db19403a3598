// Jest requires an ES module only under an experimental flag, so a package that has no other form is bundled for it.
const { buildSync } = require("esbuild");

exports.process = (_source, path) => {
  const { outputFiles } = buildSync({ entryPoints: [path], bundle: true, platform: "node", write: false });
  return { code: outputFiles[0].text };
};
