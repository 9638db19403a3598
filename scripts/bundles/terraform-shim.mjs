export default { entryPoints: ["lib/sandbox/terraform/shim.ts"], outfile: "dist/cli/terraform-shim.js" };
