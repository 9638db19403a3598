export default { entryPoints: ["programs/renewals/main.ts"], outdir: "dist/renewals", minify: true };
