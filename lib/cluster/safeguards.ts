import { Construct } from "constructs";
import { choiceProblem, planCheck, refuse, requireLiterals } from "../core/errors";
import { Memory } from "../core/memory";
import { expr } from "../core/terraform";
import type { KubernetesVersion } from "../core/versions";
import { ClusterRecord } from "../host/cluster-record";
import type { HostNamespace } from "../host/host-namespace";
import { Residents } from "../host/residents";

export interface SafeguardOptions {
  /**
   * Stops any plan that would delete the cluster: a destroy, or its removal from the code.
   * @default false
   */
  readonly deletionProtection?: boolean;
}

export interface SafeguardsProps extends SafeguardOptions {
  readonly namespace: HostNamespace;
  readonly engine: string;
  readonly kubernetesVersion: KubernetesVersion;
  readonly podCidr: string;
  readonly serviceCidr: string;
  /** Where the nodes, and so their volumes, are. */
  readonly region: string;
}

/** Stops the plan of an edit that a deployed cluster would not survive, whichever engine it has. */
export class Safeguards extends Construct {
  constructor(scope: Construct, id: string, props: SafeguardsProps) {
    super(scope, id);
    const { namespace, kubernetesVersion, deletionProtection = false } = props;
    requireLiterals(scope, { deletionProtection });
    refuse(scope, [choiceProblem("deletionProtection", deletionProtection, [true, false])]);

    const record = ClusterRecord.of(namespace);
    record.note({ kubernetesVersion, deletionProtection });
    record.keep("the engine", props.engine);
    record.keep("podCidr", props.podCidr);
    record.keep("serviceCidr", props.serviceCidr);
    record.keep("the nodes' region", props.region);
    oneMinorAtATime(record, kubernetesVersion);
    this.stayOnHost(scope, namespace);
    if (deletionProtection) namespace.resource.lifecycle = { ...namespace.resource.lifecycle, preventDestroy: true };
  }

  /** Another host has no record of the cluster, so this one fact is kept in the state. */
  private stayOnHost(cluster: Construct, namespace: HostNamespace): void {
    const { hostId } = Residents.of(namespace.host);
    const memory = new Memory(this, "host", { input: { hostId } });
    const problem =
      "host is not the cluster that this control plane was deployed on. Its data would stay behind, and an empty " +
      "one would take its endpoint. Put the host back. If that host is lost, run " +
      `"terraform state rm terraform_data.${memory.friendlyUniqueId}" and restore a backup.`;
    memory.lifecycle = {
      ignoreChanges: ["input"],
      postcondition: [planCheck(cluster, expr`self.input.hostId == ${hostId}`, problem)],
    };
  }
}

function oneMinorAtATime(record: ClusterRecord, version: KubernetesVersion): void {
  const deployed = expr`try(${record.deployed}.kubernetesVersion, ${version})`;
  const minor = expr`tonumber(split(".", ${deployed})[1])`;
  const wanted = Number(version.split(".")[1]);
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
