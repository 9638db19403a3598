const esModules = "(@kubernetes/client-node|@peculiar/x509|commander|fast-check)/";

const project = (name) => ({
  displayName: name,
  testMatch: [`<rootDir>/__tests__/${name}/**/*.test.ts`],
  transform: {
    "\\.ts$": ["@swc/jest", { jsc: { target: "esnext" } }],
    [`/node_modules/${esModules}`]: "<rootDir>/__tests__/support/bundle-transform.js",
  },
  transformIgnorePatterns: [`/node_modules/(?!${esModules})`],
  moduleNameMapper: { "^cdktf-virtual-clusters$": "<rootDir>/lib/index.ts" },
});

// The sandbox and boot tests mostly wait for Terraform, so more of them run at once than there are cores.
module.exports = { maxWorkers: 3, projects: ["unit", "sandbox", "scenarios", "boot", "slow", "soak"].map(project) };
