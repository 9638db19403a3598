import { basename } from "node:path";
import { DataKubernetesResources } from "@cdktf/provider-kubernetes/lib/data-kubernetes-resources";
import { Construct } from "constructs";
import { BALANCERS_CONFIG_MAP } from "../contracts/keeper-settings";
import { KUBERNETES_RELEASES, type KubernetesVersion, minorOf } from "../contracts/versions";
import { planCheck } from "../core/errors";
import { expr } from "../core/terraform";
import { TerraformData } from "../core/terraform-data";
import { minorNumber } from "../core/version-checks";
import type { EndpointOptions } from "../endpoint/endpoint";
import { DeployedClusters } from "../host/deployed-clusters";
import { ClusterRecord } from "../workloads/cluster-record";
import type { HostNamespace } from "../workloads/host-namespace";

export interface SafeguardsProps {
  readonly deletionProtection: boolean;
  readonly namespace: HostNamespace;
  readonly engine: string;
  readonly kubernetesVersion: KubernetesVersion;
  /** Whether the code or its file names that version. */
  readonly versionNamed: boolean;
  /** The `vcluster.yaml` that describes the cluster, if one does. */
  readonly sourceFile?: string;
  readonly podCidr: string;
  readonly serviceCidr: string;
  /** Where the nodes, and so their volumes, are. */
  readonly region: string;
  readonly endpoint: EndpointOptions;
  /** Whether the cloud controller makes Services' load balancers. */
  readonly loadBalancers: boolean;
  readonly restoreFrom?: string;
}

/** Stops the plan of an edit that a deployed cluster would not survive, whichever engine it has. */
export class Safeguards extends Construct {
  constructor(scope: Construct, id: string, props: SafeguardsProps) {
    super(scope, id);
    const { namespace, deletionProtection } = props;
    const record = ClusterRecord.of(namespace);
    record.note({ deletionProtection });
    record.keep("the engine", props.engine);
    record.keep("podCidr", props.podCidr);
    record.keep("serviceCidr", props.serviceCidr);
    record.keep("the nodes' region", props.region);
    guardVersion(record, props);
    guardEndpoint(record, props.endpoint);
    this.guardLoadBalancers(record, props);
    this.stayOnHost(scope, props);
    if (deletionProtection) namespace.resource.lifecycle = { ...namespace.resource.lifecycle, preventDestroy: true };
  }

  /** Another host has no record of the cluster, so this one fact is kept in the state. */
  private stayOnHost(cluster: Construct, { namespace, restoreFrom }: SafeguardsProps): void {
    const { hostId } = DeployedClusters.of(namespace.host);
    // With a new backup to start from, it may be another host.
    const stored = new TerraformData(this, "host", { input: { hostId }, triggersReplace: restoreFrom });
    const problem =
      "host is not the cluster that this control plane was deployed on. Its data would stay behind, and an empty " +
      "one would take its endpoint. Put the host back. To move the cluster, name its last backup in restoreFrom, " +
      'as "Moving a cluster" in docs/operations.md shows.';
    stored.lifecycle = {
      ignoreChanges: restoreFrom === undefined ? ["input", "triggers_replace"] : ["input"],
      postcondition: [planCheck(cluster, expr`self.input.hostId == ${hostId}`, problem)],
    };
  }

  /** Only the cloud controller deletes what it made. */
  private guardLoadBalancers(record: ClusterRecord, { namespace, loadBalancers: value }: SafeguardsProps): void {
    const hadThem = record.hold("loadBalancers", { value, named: true, unrecorded: value, fix: () => "" });
    if (value) return;
    const noted = new DataKubernetesResources(this, "load-balancers", {
      provider: namespace.host.kubernetes,
      apiVersion: "v1",
      kind: "ConfigMap",
      namespace: namespace.name,
      fieldSelector: `metadata.name=${BALANCERS_CONFIG_MAP}`,
    });
    const services = expr`try(${noted.fqn}.objects[0].data.services, "")`;
    record.require(
      expr`!${hadThem} || ${services} == ""`,
      `this deploy would turn off the controller of the load balancers of ${services}, and nothing would ever ` +
        "delete them. Delete those Services first.",
    );
  }
}

/** A setting that is only left out, as an environment variable easily is, opens nothing. */
function guardEndpoint(record: ClusterRecord, { internal, allowedCidrs }: EndpointOptions): void {
  record.hold("endpoint.internal", {
    value: internal ?? false,
    named: internal !== undefined,
    unrecorded: false,
    fix: () => "To keep the API off the internet, write internal: true. To put it there, write internal: false.",
  });
  record.hold("endpoint.allowedCidrs", {
    value: allowedCidrs ? expr`contains(${allowedCidrs}, "0.0.0.0/0") ? "no list" : "a list"` : "no list",
    named: allowedCidrs !== undefined,
    unrecorded: "no list",
    fix: () => 'Give the list again. To let anyone connect, write allowedCidrs: ["0.0.0.0/0"].',
  });
}

/** Up to release 0.1.1, a file that means an internal endpoint only by default got a public one. */
export function guardImpliedInternal(record: ClusterRecord, sourceFile: string, publicLines: string): void {
  record.hold("endpoint.internal", {
    value: true,
    named: false,
    unrecorded: false,
    fix: () =>
      `That would replace the load balancer. To keep the API on the internet, write ${publicLines} in ` +
      `${basename(sourceFile)}. If it is internal already, or is to become so, write endpoint: { internal: true } in ` +
      "the cluster's props.",
  });
}

/** A cluster moves only when the code says so, and then by one minor version. The record has no patch release. */
function guardVersion(record: ClusterRecord, props: SafeguardsProps): void {
  const { kubernetesVersion: version, versionNamed: named, sourceFile } = props;
  const value = minorOf(version);
  const deployed = record.hold("kubernetesVersion", {
    value,
    named,
    // Every release has recorded it.
    unrecorded: value,
    fix: (minor) =>
      `To keep it, write ${versionLine(minor, sourceFile)}. To upgrade, name the next minor version there.`,
  });
  if (!named) return;

  const minor = expr`tonumber(split(".", ${deployed})[1])`;
  const wanted = minorNumber(version);
  const change = `kubernetesVersion is "${version}", and the cluster runs ${deployed}.`;
  record.require(
    expr`${minor} <= ${wanted}`,
    `${change} Kubernetes cannot be downgraded. Put it back, or restore an older backup into a new cluster.`,
  );
  record.require(
    expr`${minor} >= ${wanted - 1}`,
    `${change} Kubernetes cannot skip a minor version. Deploy 1.${expr`(${minor} + 1)`} first.`,
  );
}

function versionLine(minor: string, sourceFile?: string): string {
  if (sourceFile === undefined) return `kubernetesVersion: "${minor}" in the cluster's props`;
  // The file takes only a whole release.
  const releases = Object.fromEntries(Object.entries(KUBERNETES_RELEASES).map(([key, it]) => [key, it.version]));
  const release = expr`lookup(${releases}, ${minor}, ${`${minor}.0`})`;
  return `version: v${release} under controlPlane.distro.k8s in ${basename(sourceFile)}`;
}
