const project = (name) => ({
  displayName: name,
  testMatch: [`<rootDir>/__tests__/${name}/**/*.test.ts`],
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2023" } }] },
  moduleNameMapper: { "^cdktf-virtual-clusters$": "<rootDir>/lib/index.ts" },
});

module.exports = { projects: ["unit", "sandbox", "boot"].map(project) };
