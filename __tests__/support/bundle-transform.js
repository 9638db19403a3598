// Jest on Node 20 cannot require an ES module, so a package that has no other form is bundled for it.
const { buildSync } = require("esbuild");

exports.process = (_source, path) => {
  const { outputFiles } = buildSync({ entryPoints: [path], bundle: true, platform: "node", write: false });
  return { code: outputFiles[0].text };
};
