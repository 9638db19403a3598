export default { entryPoints: ["programs/sandbox/terraform/shim.ts"], outfile: "dist/cli/terraform-shim.js" };
