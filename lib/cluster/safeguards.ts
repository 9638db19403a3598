import { basename } from "node:path";
import { Construct } from "constructs";
import { KUBERNETES_RELEASES, type KubernetesVersion, minorOf } from "../contracts/versions";
import { planCheck } from "../core/errors";
import { expr } from "../core/terraform";
import { TerraformData } from "../core/terraform-data";
import { minorNumber } from "../core/version-checks";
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
    this.stayOnHost(scope, namespace);
    if (deletionProtection) namespace.resource.lifecycle = { ...namespace.resource.lifecycle, preventDestroy: true };
  }

  /** Another host has no record of the cluster, so this one fact is kept in the state. */
  private stayOnHost(cluster: Construct, namespace: HostNamespace): void {
    const { hostId } = DeployedClusters.of(namespace.host);
    const stored = new TerraformData(this, "host", { input: { hostId } });
    const problem =
      "host is not the cluster that this control plane was deployed on. Its data would stay behind, and an empty " +
      "one would take its endpoint. Put the host back. If that host is lost, run " +
      `"terraform state rm terraform_data.${stored.friendlyUniqueId}" and restore a backup.`;
    stored.lifecycle = {
      ignoreChanges: ["input"],
      postcondition: [planCheck(cluster, expr`self.input.hostId == ${hostId}`, problem)],
    };
  }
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
