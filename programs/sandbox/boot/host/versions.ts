import type { KubernetesVersion } from "../../../../lib/contracts/versions";
import type { KubeClient, KubeObject } from "../../host/client";
import type { Fleet } from "../machine/fleet";

interface Pod extends KubeObject {
  readonly spec: { readonly containers: readonly { image: string }[] };
}

/** A Kubernetes version's images are made when the first pod asks for its API server. The kubelet then tries again. */
export function addVersionsOnDemand(
  client: KubeClient,
  fleet: Fleet,
  signal: AbortSignal,
  report: (error: unknown) => void,
): void {
  client.watch<Pod>("/api/v1/pods", signal, ({ spec }) => {
    for (const { image } of spec.containers) {
      const release = /\/kube-apiserver:v([\d.]+)$/.exec(image)?.[1];
      if (release) fleet.addKubernetes(release as KubernetesVersion).catch(report);
    }
  });
}
