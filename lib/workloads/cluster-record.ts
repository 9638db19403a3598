import { Construct } from "constructs";
import { planCheck } from "../core/errors";
import { expr, json } from "../core/terraform";
import { DeployedClusters, RECORD_ANNOTATION } from "../host/deployed-clusters";
import type { HostNamespace } from "./host-namespace";

const ID = "record";

/** A setting whose default may differ from one release of the library to the next. */
export interface HeldSetting<T extends string | number | boolean> {
  /** What the cluster gets now. */
  readonly value: T;
  /** Whether the code names it. Otherwise it is the default. */
  readonly named: boolean;
  /** What a cluster has whose record was written before the field existed. */
  readonly unrecorded: T;
  /** What to write in order to keep the deployed value, as a sentence. That value is a token. */
  readonly fix: (deployed: string) => string;
}

/** What a cluster was last deployed with, kept on its namespace, for a later plan to compare with. */
export class ClusterRecord extends Construct {
  public static of(namespace: HostNamespace): ClusterRecord {
    return (namespace.node.tryFindChild(ID) as ClusterRecord | undefined) ?? new ClusterRecord(namespace);
  }

  /** The record on the host, as a Terraform object. A cluster that is not deployed has an empty one. */
  public readonly deployed: string;
  private readonly permanent: Record<string, string> = {};
  /** A stored format: add fields, and rename none. */
  private readonly fields;
  private readonly cluster: Construct;

  private constructor(private readonly namespace: HostNamespace) {
    super(namespace, ID);
    this.cluster = namespace.node.scope ?? namespace;
    this.fields = { version: 1, path: this.cluster.node.path, deletionProtection: false, permanent: this.permanent };
    const { labels, deployed } = DeployedClusters.of(namespace.host).add(namespace.name);
    this.deployed = deployed;
    namespace.resource.addOverride("metadata", { labels, annotations: { [RECORD_ANNOTATION]: json(this.fields) } });

    const before = expr`try(${deployed}.permanent[what], now)`;
    const changes = expr`[for what, now in ${this.permanent} : format("%s from %s to %s", what, ${before}, now) if ${before} != now]`;
    this.require(
      expr`length(${changes}) == 0`,
      `this deploy would change ${expr`join("; ", ${changes})`}. The cluster would lose its data or lock its nodes ` +
        'out. Put it back, or restore a backup into a new cluster. See "What cannot change" in docs/operations.md.',
    );
  }

  /** Stops any later plan in which the value is another. `what` is stored, and reads like "the cluster CA". */
  public keep(what: string, value: string): void {
    this.permanent[what] = value;
  }

  /** Records values that may change. */
  public note(fields: { readonly deletionProtection: boolean }): void {
    Object.assign(this.fields, fields);
  }

  /**
   * Records a setting, and stops any plan in which its default alone would change it on a deployed cluster. `field` is
   * stored, and is the setting's name. Gives the deployed value as a token: for a new cluster, that is `value`.
   */
  public hold<T extends string | number | boolean>(field: string, setting: HeldSetting<T>): string {
    const { value, named, unrecorded, fix } = setting;
    Object.assign(this.fields, { [field]: value });
    const deployed = expr`try(${this.deployed}[${field}], can(${this.deployed}.version) ? ${unrecorded} : ${value})`;
    if (!named) {
      this.require(
        expr`${deployed} == ${value}`,
        `the code names no ${field}, so this deploy would change it from ${deployed} to the default, ${value}. ` +
          fix(deployed),
      );
    }
    return deployed;
  }

  /** Stops the plan unless a condition holds. All else in the cluster waits for its namespace, and so for this. */
  public require(condition: string, problem: string): void {
    const { resource } = this.namespace;
    const precondition = [...(resource.lifecycle?.precondition ?? []), planCheck(this.cluster, condition, problem)];
    resource.lifecycle = { ...resource.lifecycle, precondition };
  }
}
