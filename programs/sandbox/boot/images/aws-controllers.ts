import { readFileSync } from "node:fs";
import type { Images } from "../../../../lib/contracts/versions";
import { standIn } from "../assets";
import type { Programs } from "../programs";
import { type Contents, holding, played, script } from "./image";
import type { BaseLayers } from "./layers";

/** The images of the controllers in lib/addons. */
export function awsControllerImages(
  { built }: Programs,
  { busybox, node }: BaseLayers,
): Partial<Record<keyof Images, Contents>> {
  const idle = (path: string): Contents => ({
    layers: [busybox],
    files: { [path]: script("idle-sidecar"), "/.stand-in/www/healthz/leader-election": "ok" },
    entrypoint: [path],
  });
  const cloud = "/bin/aws-cloud-controller-manager";
  const driver = "/bin/aws-ebs-csi-driver";
  return {
    cloudController: built ? holding(cloud, built.cloudController) : played(cloud, "cloud-controller", [node]),
    autoscaler: { ...played("/cluster-autoscaler", "autoscaler", [node]), user: "65532" },
    ebsDriver: {
      layers: [node, busybox],
      files: {
        [driver]: script("ebs-driver"),
        "/.stand-in/controller.js": readFileSync(standIn("ebs-driver"), "utf8"),
      },
      entrypoint: [driver],
    },
    csiProvisioner: played("/csi-provisioner", "csi-provisioner", [node]),
    csiAttacher: idle("/csi-attacher"),
    csiResizer: idle("/csi-resizer"),
    csiRegistrar: idle("/csi-node-driver-registrar"),
  };
}
