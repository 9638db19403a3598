import * as elb from "@aws-sdk/client-elastic-load-balancing-v2";
import type { KubeClient, KubeObject } from "../../host/client";
import type { Cloud } from "../aws/cloud";
import { ipTargets } from "../aws/inventory";
import type { Forwarding } from "../network/firewall";
import { reconciler } from "../reconciler";

type Targets = Forwarding["targets"];

interface Port {
  readonly name?: string;
  readonly port: number;
}

interface Binding extends KubeObject {
  readonly spec: { readonly targetGroupARN: string; readonly serviceRef: { name: string; port: number | string } };
}

interface Service extends KubeObject {
  readonly spec: { readonly ports?: readonly Port[] };
}

interface Slice extends KubeObject {
  readonly ports: readonly Port[] | null;
  readonly endpoints: readonly { addresses: readonly string[]; conditions: { ready?: boolean } }[] | null;
}

/** Plays the AWS Load Balancer Controller: a TargetGroupBinding's group holds the ready pods of its Service. */
export function bindTargetGroups(
  client: KubeClient,
  cloud: Cloud,
  signal: AbortSignal,
  report: (error: unknown) => void,
): void {
  const registered = new Map<string, string>();

  function readyPods({ metadata: { namespace }, spec: { serviceRef } }: Binding): Targets {
    const service = services().find(
      ({ metadata }) => metadata.namespace === namespace && metadata.name === serviceRef.name,
    );
    const servicePort = service?.spec.ports?.find(({ name, port }) => [name, port].includes(serviceRef.port));
    return slices()
      .filter(({ metadata }) => metadata.namespace === namespace)
      .filter(({ metadata }) => metadata.labels?.["kubernetes.io/service-name"] === serviceRef.name)
      .flatMap(({ ports, endpoints }) => {
        const port = servicePort && ports?.find(({ name }) => (name ?? "") === (servicePort.name ?? ""))?.port;
        const ready = endpoints?.filter(({ conditions }) => conditions.ready) ?? [];
        return port ? ready.flatMap(({ addresses }) => addresses.map((address) => ({ address, port }))) : [];
      });
  }

  async function reconcile(): Promise<void> {
    const wanted = new Map<string, Targets>([...registered.keys()].map((group) => [group, []]));
    for (const binding of bindings()) wanted.set(binding.spec.targetGroupARN, readyPods(binding));
    for (const [group, targets] of wanted) {
      if (registered.get(group) === JSON.stringify(targets)) continue;
      await register(cloud, group, targets).catch((error) => {
        if (!(error instanceof elb.TargetGroupNotFoundException)) throw error;
      });
      registered.set(group, JSON.stringify(targets));
    }
  }

  const changed = reconciler(reconcile, report, signal);
  const bindings = client.watch<Binding>("/apis/elbv2.k8s.aws/v1beta1/targetgroupbindings", signal, changed);
  const services = client.watch<Service>("/api/v1/services", signal, changed);
  const slices = client.watch<Slice>("/apis/discovery.k8s.io/v1/endpointslices", signal, changed);
}

async function register(cloud: Cloud, TargetGroupArn: string, wanted: Targets): Promise<void> {
  const [, , , region = "", account = ""] = TargetGroupArn.split(":");
  const client = cloud.client(elb.ElasticLoadBalancingV2Client, { account, region });
  const current = await ipTargets(client, TargetGroupArn);
  const without = (these: Targets, those: Targets): elb.TargetDescription[] =>
    these
      .filter(({ address, port }) => !those.some((other) => other.address === address && other.port === port))
      .map(({ address, port }) => ({ Id: address, Port: port }));
  const [gone, added] = [without(current, wanted), without(wanted, current)];
  if (gone.length > 0) await client.send(new elb.DeregisterTargetsCommand({ TargetGroupArn, Targets: gone }));
  if (added.length > 0) await client.send(new elb.RegisterTargetsCommand({ TargetGroupArn, Targets: added }));
}
