import { SecretsmanagerSecret } from "@cdktf/provider-aws/lib/secretsmanager-secret";
import { SecretsmanagerSecretPolicy } from "@cdktf/provider-aws/lib/secretsmanager-secret-policy";
import { Construct } from "constructs";
import { secretName } from "../contracts/secrets";
import { CLUSTER_TAG } from "../contracts/tags";
import { checkArguments } from "../core/check-arguments";
import { type IGrantable, type PolicyStatement, policyDocument } from "../identity/policy";
import { SecretReference } from "../identity/secret";

/** A kubeconfig that the keeper publishes, and the secret that holds it. */
export interface KubeconfigOptions {
  /**
   * The URL at which its readers reach the API.
   * @default - the endpoint's
   */
  readonly server?: string;
  /**
   * What its holders may do, in the whole cluster.
   * @default "cluster-admin"
   */
  readonly clusterRole?: string;
  /**
   * The secret's region.
   * @default - the region of the cluster's nodes
   */
  readonly region?: string;
  /**
   * The ARN of a customer key, which readers in another account need.
   * @default - Secrets Manager's own key
   */
  readonly kmsKeyArn?: string;
  /**
   * The secret's resource policy. Statements without `resources` apply to the secret.
   * @default - none
   */
  readonly policy?: readonly PolicyStatement[];
}

export type PublishedSecretOptions = Pick<KubeconfigOptions, "region" | "kmsKeyArn" | "policy">;

export interface PublishedSecretProps extends PublishedSecretOptions {
  readonly clusterName: string;
  readonly kind: "join" | "kubeconfig";
  readonly name: string;
  readonly region: string;
  readonly writer: IGrantable;
}

const DESCRIPTIONS = { join: "The CA certificate and a join token", kubeconfig: "A kubeconfig" };

/** A secret that Terraform makes empty and the keeper fills, so that its value is in no state. */
export class PublishedSecret extends Construct {
  /** Its ARN. */
  public readonly secretArn: string;
  /** Its region. */
  public readonly region: string;
  /** The resource, for what the options lack. */
  public readonly resource: SecretsmanagerSecret;
  /** Its resource policy, if it was given one. */
  public readonly policy?: SecretsmanagerSecretPolicy;
  private readonly reference: SecretReference;

  /** @internal */
  constructor(scope: Construct, id: string, props: PublishedSecretProps) {
    super(scope, id);
    const { clusterName, kind, region, policy } = props;
    this.region = region;
    this.resource = new SecretsmanagerSecret(this, "secret", {
      region,
      name: secretName(clusterName, kind, props.name),
      description: `${DESCRIPTIONS[kind]} of the cluster ${clusterName}, renewed by its keeper.`,
      kmsKeyId: props.kmsKeyArn,
      // The value is of no use without its cluster, and a secret that lingered would block the name.
      recoveryWindowInDays: 0,
      tags: { [CLUSTER_TAG]: clusterName },
    });
    this.secretArn = this.resource.arn;
    if (policy?.length) {
      this.policy = new SecretsmanagerSecretPolicy(this, "policy", {
        region,
        secretArn: this.secretArn,
        policy: policyDocument(policy.map((statement) => ({ resources: ["*"], ...statement }))),
        blockPublicPolicy: true,
      });
    }
    this.reference = new SecretReference({ secretArn: this.secretArn, region, kmsKeyArn: props.kmsKeyArn });
    this.reference.grantReadWrite(props.writer);
  }

  /** A shell command that prints the value. */
  public get readCommand(): string {
    return this.reference.readCommand;
  }

  /** Lets a role read the value. */
  public grantRead(grantee: IGrantable): void {
    checkArguments(this, "PublishedSecret.grantRead", grantee);
    this.reference.grantRead(grantee);
  }
}
