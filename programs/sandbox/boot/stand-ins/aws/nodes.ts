import { DescribeInstancesCommand, EC2Client, type Instance } from "@aws-sdk/client-ec2";
import type { AwsClients } from "../../../../shared/node-account";
import type { KubeClient, KubeObject } from "../../../host/client";
import { forEachWatched } from "./watched";

export const NODES = "/api/v1/nodes";
const UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized";

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: string;
}

export interface Node extends KubeObject {
  readonly spec: { readonly providerID?: string; readonly taints?: readonly Taint[] };
  readonly status: { readonly conditions?: readonly { readonly type: string; readonly status: string }[] };
}

export function instanceIdOf({ spec }: Node): string | undefined {
  return /^aws:\/\/\/[\w-]+\/(i-\w+)$/.exec(spec.providerID ?? "")?.[1];
}

export function isReady({ status }: Node): boolean {
  return status.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

/** Nodes that name no instance are left alone, as the real controller leaves them. */
export function manageNodes(api: KubeClient, aws: AwsClients, region: string): void {
  const ec2 = aws(EC2Client);

  async function initialize(name: string, instance: Instance): Promise<void> {
    const addresses = Object.entries({
      InternalIP: instance.PrivateIpAddress,
      ExternalIP: instance.PublicIpAddress,
      InternalDNS: instance.PrivateDnsName,
      Hostname: instance.PrivateDnsName,
    }).flatMap(([type, address]) => (address ? [{ type, address }] : []));
    const labels = {
      "node.kubernetes.io/instance-type": instance.InstanceType,
      "topology.kubernetes.io/region": region,
      "topology.kubernetes.io/zone": instance.Placement?.AvailabilityZone,
    };
    const node = await api.call<Node>("PATCH", `${NODES}/${name}/status`, { status: { addresses } });
    await api.call("PUT", `${NODES}/${name}`, {
      ...node,
      metadata: { ...node.metadata, labels: { ...node.metadata.labels, ...labels } },
      spec: { ...node.spec, taints: node.spec.taints?.filter(({ key }) => key !== UNINITIALIZED) },
    });
    console.log(`Initialized ${name}.`);
  }

  const round = forEachWatched<Node>(api, NODES, async (node) => {
    const { name } = node.metadata;
    const id = instanceIdOf(node);
    const isNew = node.spec.taints?.some(({ key }) => key === UNINITIALIZED);
    if (!id || (isReady(node) && !isNew)) return;
    const Filters = [{ Name: "instance-id", Values: [id] }];
    const instance = (await ec2.send(new DescribeInstancesCommand({ Filters }))).Reservations?.[0]?.Instances?.[0];
    if (instance && instance.State?.Name !== "terminated") {
      if (isNew) await initialize(name, instance);
    } else if (!isReady(node)) {
      await api.call("DELETE", `${NODES}/${name}`);
      console.log(`Deleted ${name}, whose instance is gone.`);
    }
  });
  // An instance may end long after its node stopped reporting.
  setInterval(round, 10_000);
}
