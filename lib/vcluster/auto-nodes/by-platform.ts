import { Token } from "cdktf";
import type { Construct } from "constructs";
import { refuse } from "../../core/errors";
import { architectureOf, driverProblem } from "../../core/instance-types";
import { expr } from "../../core/terraform";
import type { VClusterControlPlane } from "../engine/vcluster-control-plane";
import { PLATFORM_NAMESPACE } from "../platform/prerequisite";
import { NodeLauncher } from "./launcher";
import { NodeProvider } from "./node-provider";
import type { AutoPool, Provisioner, ProvisionerProps } from "./provisioner";

interface Registration {
  readonly provider: NodeProvider;
  readonly launcher: NodeLauncher;
  readonly pools: Record<AutoPool["kind"], object[]>;
}

/** Hands pools to vCluster, which asks its Platform for their nodes. A cluster without any declares nothing. */
export function byPlatform(controlPlane: VClusterControlPlane): Provisioner {
  return (scope, props) => {
    let registration: Registration | undefined;
    return ({ kind, name, options, instanceTypes }) => {
      refuse(scope, [!props.template.image && !props.template.launchTemplate?.imageId && driverProblem(instanceTypes)]);
      const { provider, launcher, pools } = (registration ??= register(scope, controlPlane, props));
      for (const type of instanceTypes) {
        provider.offer(type, props.nodes.network.region);
        launcher.allow(architectureOf(type));
      }
      const { requirements: _, labels, limits, ...rest } = options;
      props.nodes.contract.demand?.add({ count: options.quantity ?? 0, taints: options.taints });
      pools[kind].push({
        name,
        ...rest,
        // Spelled out, so that a type which another pool adds to the provider never ends up in this one.
        nodeTypeSelector: [{ property: "instance-type", operator: "In", values: instanceTypes }],
        nodeLabels: labels,
        limits: limits && Object.fromEntries(Object.entries(limits).map(([resource, it]) => [resource, asText(it)])),
      });
    };
  };
}

function register(scope: Construct, controlPlane: VClusterControlPlane, props: ProvisionerProps): Registration {
  const { host, images, nodes, template } = props;
  const { platformNamespace: namespace } = controlPlane;
  const id = namespace === PLATFORM_NAMESPACE ? "node-provider" : `node-provider-${namespace}`;
  const provider =
    props.provider ??
    (host.node.tryFindChild(id) as NodeProvider | undefined) ??
    new NodeProvider(host, id, { host, images, namespace });
  const launcher = new NodeLauncher(scope, "launcher", { nodes, template, principalArn: provider.principalArn });
  const pools = { static: [], dynamic: [] };
  const needs = [provider.release, ...launcher.ready, ...props.route.ready];
  controlPlane.addProvider({ provider: provider.providerName, properties: launcher.properties, ...pools }, needs);
  props.onLaunching(controlPlane.registration(provider.host));
  return { provider, launcher, pools };
}

function asText(value: number | string | undefined): string | undefined {
  return Token.isUnresolved(value) ? expr`tostring(${value})` : value?.toString();
}
