import { join } from "node:path";
import { type KubernetesVersion, NODE_SOFTWARE, releaseOf } from "../../../../lib/contracts/versions";
import { assembledEntry } from "../../pins";
import { cached, fingerprint } from "../../tools/cache";
import { type FileTree, writeTree } from "../file-tree";
import type { Programs } from "../programs";

/** The node software, as a layer to put over the bare image. */
export function nodeSoftware({ kubernetes, containerd, runc, cniPlugins }: Programs): Promise<string> {
  const copies = (from: string, to: string, names: readonly string[]): FileTree =>
    Object.fromEntries(names.map((name) => [`${to}/${name}`, { copy: join(from, name) }]));
  const files = {
    ...copies(containerd, "/usr/local/bin", ["containerd", "containerd-shim-runc-v2", "ctr"]),
    ...copies(cniPlugins, "/opt/cni/bin", ["bridge", "host-local", "loopback", "portmap", "ptp"]),
    "/usr/local/bin/runc": { copy: runc },
    "/usr/local/bin/kubelet": { copy: kubernetes("kubelet") },
    "/usr/local/bin/kubeadm": { copy: kubernetes("kubeadm") },
  };
  return cached(`${assembledEntry()}/software-${fingerprint(files)}`, async (folder) => writeTree(folder, files));
}

/** Has an image's software pass for that of a version, so that a node downloads none. Its Node shows the true one. */
export function standingFor(version: KubernetesVersion): FileTree {
  return {
    "/usr/lib/sandbox/bin/kubelet": { link: "kubeadm" },
    "/usr/lib/sandbox/bin/containerd": { link: "kubeadm" },
    "/usr/lib/sandbox/versions/kubeadm": `v${releaseOf(version)}\n`,
    "/usr/lib/sandbox/versions/kubelet": `Kubernetes v${releaseOf(version)}\n`,
    "/usr/lib/sandbox/versions/containerd": `containerd v${NODE_SOFTWARE.containerd}\n`,
  };
}
