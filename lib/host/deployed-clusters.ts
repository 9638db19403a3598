/**
 * A plan sees what the code says now, but not what it said before. So each cluster's namespace carries a record, and
 * the plan reads the records of its own stack from the host.
 */
import { DataKubernetesNamespaceV1 } from "@cdktf/provider-kubernetes/lib/data-kubernetes-namespace-v1";
import { DataKubernetesResources } from "@cdktf/provider-kubernetes/lib/data-kubernetes-resources";
import { TerraformLocal } from "cdktf";
import { Construct } from "constructs";
import { planCheck } from "../core/errors";
import { oncePerStack } from "../core/stack";
import { expr } from "../core/terraform";
import { TerraformData } from "../core/terraform-data";
import type { IHostCluster } from "./types";

const ID = "residents";
const STATE_LABEL = "virtual-clusters/state";
export const RECORD_ANNOTATION = "virtual-clusters/record";

/** Its id is random and stays, so it tells this state's clusters from those of another stack of the same name. */
class StackState extends TerraformData {
  public readonly id = this.getStringAttribute("id");
  /** The stack's clusters on all hosts: two hosts may be the same cluster. */
  public readonly declared: string[] = [];
}

/**
 * The clusters that a stack has deployed on a host. Terraform takes a renamed construct for one to destroy and one
 * to create, and a guard on the cluster would go with it, so these checks stand on the host.
 */
export class DeployedClusters extends Construct {
  public static of(host: IHostCluster): DeployedClusters {
    return (host.node.tryFindChild(ID) as DeployedClusters | undefined) ?? new DeployedClusters(host);
  }

  private readonly declared: string[] = [];
  private readonly state: StackState;
  private readonly records: string;
  private system?: DataKubernetesNamespaceV1;

  private constructor(private readonly host: IHostCluster) {
    super(host, ID);
    this.state = oncePerStack(host, "state", (parent, id) => new StackState(parent, id, {}));
    const deployed = recordsIn(expr`self`);
    const left = expr`[for name, record in ${deployed} : record if !contains(${this.state.declared}, name)]`;
    const added = expr`setsubtract(${this.declared}, keys(${deployed}))`;
    const guarded = expr`[for gone in ${left} : gone if gone.deletionProtection]`;
    const namespaces = new DataKubernetesResources(this, "namespaces", {
      provider: host.kubernetes,
      apiVersion: "v1",
      kind: "Namespace",
      labelSelector: `${STATE_LABEL}=${this.state.id}`,
      fieldSelector: "status.phase=Active",
      lifecycle: {
        postcondition: [
          planCheck(
            host,
            expr`length(${left}) == 0 || length(${added}) == 0`,
            `this deploy would delete the cluster ${paths(left)} with all its data, and make an empty one. ` +
              "A cluster's identity is its construct path, so give it back its id, scope and stack name. " +
              "To replace it on purpose, remove it in one deploy and add the new one in the next.",
          ),
          planCheck(
            host,
            expr`length(${guarded}) == 0`,
            `this deploy would delete the cluster ${paths(guarded)}, which has deletionProtection. ` +
              "Put it back. To delete it, first deploy it with deletionProtection off.",
          ),
        ],
      },
    });
    this.records = new TerraformLocal(this, "records", recordsIn(namespaces.fqn)).asString;
  }

  /** What tells this host from any other, by whatever name or address it is reached. */
  public get hostId(): string {
    this.system ??= new DataKubernetesNamespaceV1(this, "system", {
      provider: this.host.kubernetes,
      metadata: { name: "kube-system" },
    });
    return this.system.metadata.uid;
  }

  /** Declares a cluster. Gives the labels for its namespace, and its deployed record, which is `{}` at first. */
  public add(name: string): { labels: Record<string, string>; deployed: string } {
    this.declared.push(name);
    this.state.declared.push(name);
    return { labels: { [STATE_LABEL]: this.state.id }, deployed: expr`try(${this.records}[${name}], {})` };
  }
}

/** The records in a list of namespaces, by the cluster's name. */
function recordsIn(namespaces: string): string {
  const record = expr`jsondecode(it.metadata.annotations[${RECORD_ANNOTATION}])`;
  return expr`{for it in ${namespaces}.objects : it.metadata.name => ${record} if can(${record})}`;
}

function paths(records: string): string {
  return expr`join(", ", ${records}[*].path)`;
}
