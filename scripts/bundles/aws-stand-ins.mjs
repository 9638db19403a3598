// The programs that play AWS's controllers inside a booted sandbox.
const programs = ["cloud-controller", "ebs-driver", "csi-provisioner", "autoscaler"];

export default {
  entryPoints: programs.map((name) => `programs/sandbox/boot/stand-ins/aws/${name}.ts`),
  outdir: "dist/stand-ins",
  format: "cjs",
  // Only the AWS SDK's ES modules let unused commands be dropped.
  mainFields: ["module", "main"],
};
