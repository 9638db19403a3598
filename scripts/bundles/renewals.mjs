export default { entryPoints: ["lib/keeper/renewals/main.ts"], outdir: "dist/renewals", minify: true };
