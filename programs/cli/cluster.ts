/** How every command finds a cluster: by the kubeconfig that its keeper publishes. */
import { EC2Client, type Instance, paginateDescribeInstances } from "@aws-sdk/client-ec2";
import {
  GetSecretValueCommand,
  ResourceNotFoundException,
  SecretsManagerClient,
  paginateListSecrets,
} from "@aws-sdk/client-secrets-manager";
import { secretName } from "../../lib/contracts/secrets";
import { CLUSTER_TAG } from "../../lib/contracts/tags";
import { allPages, awsConfig, tagFilter, tagOf } from "../shared/aws";
import { KubeApi } from "../shared/kube-api";
import type { ClusterOptions } from "./commands/cluster-options";

interface Kubeconfig {
  readonly clusters: readonly [{ cluster: { server: string; "certificate-authority-data": string } }];
  readonly users: readonly [{ user: { token: string } }];
}

export class NoSuchCluster extends Error {}

/** A cluster by name. It need not exist any more: each method finds that out for itself. */
export class Cluster {
  /** Takes a cluster's name, or the ARN of one of its kubeconfigs, which is how another account finds it. */
  public static async find(nameOrArn: string, { region, profile }: ClusterOptions): Promise<Cluster> {
    const [, arnRegion, arnName] =
      /^arn:[\w-]+:secretsmanager:([\w-]+):\d+:secret:virtual-clusters\/([^/]+)\/kubeconfig\//.exec(nameOrArn) ?? [];
    if (arnRegion && arnName) return new Cluster(arnName, arnRegion, profile, nameOrArn);
    if (!/^[a-z0-9-]+$/.test(nameOrArn)) {
      throw new Error(`"${nameOrArn}" is neither a cluster's name nor a kubeconfig's ARN. See the stack's outputs.`);
    }
    const resolved = await new SecretsManagerClient({ region, profile }).config.region().catch(() => {
      throw new Error("No region is set. Give that of the cluster's nodes with --region.");
    });
    return new Cluster(nameOrArn, resolved, profile, secretName(nameOrArn, "kubeconfig", "admin"));
  }

  private published?: Promise<string>;

  private constructor(
    /** Its namespace on the host, and the value of its tags. */
    public readonly name: string,
    /** The region of its nodes and secrets. */
    public readonly region: string,
    private readonly profile: string | undefined,
    private readonly kubeconfigId: string,
  ) {}

  /** Where to look when the keeper has not published something. */
  public get keeperLogHint(): string {
    return `On the host, see: kubectl logs --namespace ${this.name} --selector app.kubernetes.io/name=keeper --tail=-1`;
  }

  /** An AWS client with the user's credentials, such as `cluster.aws(EC2Client)`. */
  public aws<T>(Client: new (config: object) => T, region = this.region): T {
    return new Client({ ...awsConfig(region), profile: this.profile });
  }

  /** A secret's value, or `undefined` if there is no such secret or nothing in it. */
  public async secret(id: string): Promise<string | undefined> {
    try {
      return (await this.aws(SecretsManagerClient).send(new GetSecretValueCommand({ SecretId: id }))).SecretString;
    } catch (error) {
      if (error instanceof ResourceNotFoundException) return undefined;
      throw error;
    }
  }

  public kubeconfig(): Promise<string> {
    return (this.published ??= this.secret(this.kubeconfigId).then((value) => value ?? this.explainAbsence()));
  }

  /** The cluster's API, as the kubeconfig's user. */
  public async api(): Promise<KubeApi> {
    const { clusters, users } = JSON.parse(await this.kubeconfig()) as Kubeconfig;
    const { server, "certificate-authority-data": authority } = clusters[0].cluster;
    const connection = { server, ca: Buffer.from(authority, "base64").toString(), token: users[0].user.token };
    return new KubeApi(() => connection);
  }

  /** Its EC2 instances, with those that ended in the last hour or so. */
  public instances(): Promise<Instance[]> {
    const Filters = [tagFilter(CLUSTER_TAG, this.name)];
    const pages = paginateDescribeInstances({ client: this.aws(EC2Client) }, { Filters });
    return allPages(pages, (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances));
  }

  private async explainAbsence(): Promise<never> {
    // A grant to read one kubeconfig does not include listing, and the hint is only a courtesy.
    const names = await this.neighbours().catch((): string[] => []);
    if (names.includes(this.name)) throw new Error(`${this.name} has no kubeconfig yet. ${this.keeperLogHint}`);
    const hint = names.length > 0 ? `There are: ${names.join(", ")}.` : "Check the name, --region and --profile.";
    throw new NoSuchCluster(`There is no cluster ${this.name} in ${this.region}. ${hint}`);
  }

  private async neighbours(): Promise<string[]> {
    const client = this.aws(SecretsManagerClient);
    const pages = paginateListSecrets({ client }, { Filters: [{ Key: "tag-key", Values: [CLUSTER_TAG] }] });
    const secrets = await allPages(pages, (page) => page.SecretList);
    return [...new Set(secrets.flatMap((secret) => tagOf(secret, CLUSTER_TAG) ?? []))].sort();
  }
}
