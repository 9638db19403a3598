export default { entryPoints: ["programs/etcd-member/main.ts"], outdir: "dist/etcd-member", minify: true };
