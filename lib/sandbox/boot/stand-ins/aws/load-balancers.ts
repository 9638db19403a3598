import { ownerTag } from "../../../../core/names";
import type { AwsClients } from "../../../../keeper/node-account";
import type { KubeClient, KubeObject } from "../../../host/client";
import { type Balancer, type BalancerKind, classicBalancers, networkBalancers } from "./balancer-kinds";
import { forEachWatched } from "./watched";

const FINALIZER = "service.kubernetes.io/load-balancer-cleanup";
const ANNOTATION = "service.beta.kubernetes.io/aws-load-balancer";

interface Service extends KubeObject {
  readonly metadata: KubeObject["metadata"] & { readonly finalizers?: readonly string[] };
  readonly spec: { readonly type: string; readonly loadBalancerClass?: string; readonly ports: Balancer["ports"] };
  readonly status: { readonly loadBalancer?: { readonly ingress?: readonly object[] } };
}

/** Makes and deletes what the real controller would, under its names and tags. No traffic passes, and nothing is updated. */
export function manageLoadBalancers(
  api: KubeClient,
  aws: AwsClients,
  cluster: { clusterName: string; vpcId: string },
): void {
  const kinds = { classic: classicBalancers(aws), network: networkBalancers(aws) };

  forEachWatched<Service>(api, "/api/v1/services", async ({ metadata, spec, status }) => {
    const { name, namespace, uid = "", annotations = {}, finalizers = [] } = metadata;
    const patch = (change: object): Promise<unknown> =>
      api.call("PATCH", `/api/v1/namespaces/${namespace}/services/${name}/status`, change);
    const kind: BalancerKind = annotations[`${ANNOTATION}-type`] === "nlb" ? kinds.network : kinds.classic;
    const balancer: Balancer = {
      name: `a${uid.replaceAll("-", "")}`.slice(0, 32),
      vpcId: cluster.vpcId,
      internal: annotations[`${ANNOTATION}-internal`] === "true",
      ports: spec.ports,
      owner: { Key: ownerTag(cluster.clusterName), Value: "owned" },
      service: { Key: "kubernetes.io/service-name", Value: `${namespace}/${name}` },
    };
    const wanted = spec.type === "LoadBalancer" && !spec.loadBalancerClass && !metadata.deletionTimestamp;

    if (wanted && !finalizers.includes(FINALIZER)) {
      await patch({ metadata: { finalizers: [...finalizers, FINALIZER] } });
    } else if (wanted && !status.loadBalancer?.ingress) {
      await patch({ status: { loadBalancer: { ingress: [{ hostname: await kind.ensure(balancer) }] } } });
      console.log(`Made ${balancer.name} for ${namespace}/${name}.`);
    } else if (!wanted && finalizers.includes(FINALIZER)) {
      await kind.remove(balancer);
      await patch({
        metadata: { finalizers: finalizers.filter((it) => it !== FINALIZER) },
        status: { loadBalancer: null },
      });
      console.log(`Deleted ${balancer.name} of ${namespace}/${name}.`);
    }
  });
}
