// The programs that run inside a booted sandbox.
const programs = ["portal", "konnectivity-server", "konnectivity-agent", "flanneld"];

export default {
  entryPoints: programs.map((name) => `programs/sandbox/boot/stand-ins/${name}.ts`),
  outdir: "dist/stand-ins",
  format: "cjs",
};
