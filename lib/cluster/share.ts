import { KmsKey } from "@cdktf/provider-aws/lib/kms-key";
import { Token } from "cdktf";
import { Construct } from "constructs";
import { HANDOFF_VERSION, type Handoff, type WithdrawnHandoff } from "../contracts/handoff";
import { refuse } from "../core/errors";
import { AwsEnvironment } from "../core/stack";
import type { Endpoint } from "../endpoint/endpoint";
import { type PolicyStatement, policyDocument } from "../identity/policy";
import { roleArnProblems } from "../identity/role";
import type { Keeper } from "../keeper/keeper";

/** What the team's secrets and service account are called. */
const NAME = "team";

/** The team that a cluster is shared with. */
export interface ShareOptions {
  /** The id of the team's AWS account. */
  readonly account: string;
  /**
   * The roles in that account that may read the team's kubeconfig, as ARNs with optional wildcards.
   * @default - whoever that account's own policies let
   */
  readonly adminRoleArns?: string[];
  /**
   * Ends the share: no further node joins, and the team's kubeconfig stops working. Nodes that run stay.
   * @default false
   */
  readonly withdrawn?: boolean;
}

export interface SharePlan {
  readonly accountId: string;
  /** The region of the team's nodes. */
  readonly region: string;
  readonly adminRoleArns?: string[];
  readonly withdrawn?: boolean;
}

export function planShare(
  scope: Construct,
  { account, adminRoleArns, withdrawn }: ShareOptions,
  region: string,
): SharePlan {
  refuse(scope, [
    !Token.isUnresolved(account) &&
      !/^\d{12}$/.test(account) &&
      `sharedWith.account is ${JSON.stringify(account)}. Give the account's twelve digits, as a string.`,
    adminRoleArns?.length === 0 && "sharedWith.adminRoleArns is empty. Name a role, or leave it out.",
    ...roleArnProblems("sharedWith.adminRoleArns", adminRoleArns),
  ]);
  return { accountId: account, region, adminRoleArns, withdrawn };
}

/** The role in the team's account that the keeper acts through. It exists once the team has deployed. */
export function teamKeeperRoleArn(scope: Construct, clusterName: string, { accountId: account }: SharePlan): string {
  return AwsEnvironment.of(scope).arn("iam", `role/${keeperRoleName(clusterName)}`, { region: "", account });
}

function keeperRoleName(clusterName: string): string {
  return `${clusterName}-nodes-keeper`;
}

export interface ShareProps extends SharePlan {
  readonly endpoint: Endpoint;
  readonly keeper: Keeper;
  /** What the handoff says of the cluster itself. */
  readonly facts: Omit<Handoff, "version" | "account" | "region" | "privateLink" | "secrets" | "keeperRole">;
}

/** The platform's side of a cluster whose nodes run in a team's account. `SharedCluster` is the team's side. */
export class Share extends Construct {
  /** The document that the team's stack is made from. */
  public readonly handoff: Handoff | WithdrawnHandoff;

  constructor(scope: Construct, id: string, props: ShareProps) {
    super(scope, id);
    const { accountId: account, region, adminRoleArns, withdrawn, endpoint, keeper, facts } = props;
    const { clusterName } = facts;
    // The service stays after a withdrawal, since AWS deletes none that still has a connection.
    const privateLink = endpoint.shareWith({ region, account: withdrawn ? undefined : account });
    if (withdrawn) {
      this.handoff = { version: HANDOFF_VERSION, clusterName, withdrawn };
      return;
    }

    // The team's roles do not exist yet, and a policy may name none that does not. So these trust the account.
    const team = { AWS: AwsEnvironment.of(this).accountPrincipal(account) };
    const read: PolicyStatement = { actions: ["secretsmanager:GetSecretValue"], principals: team };
    const kmsKeyArn = this.addKey(team, clusterName, region).arn;
    const join = keeper.addJoinSecret(NAME, { region, kmsKeyArn, policy: [read] });
    const kubeconfig = keeper.addKubeconfig(NAME, {
      region,
      kmsKeyArn,
      server: endpoint.internal ? `https://${endpoint.privateHostname}` : endpoint.url,
      policy: [{ ...read, conditions: adminRoleArns && { ArnLike: { "aws:PrincipalArn": adminRoleArns } } }],
    });

    this.handoff = {
      version: HANDOFF_VERSION,
      ...facts,
      account,
      region,
      privateLink,
      secrets: { joinArn: join.secretArn, kubeconfigArn: kubeconfig.secretArn, kmsKeyArn },
      keeperRole: { roleName: keeperRoleName(clusterName), trustedRoleArn: keeper.role.roleArn },
    };
  }

  /** Another account cannot read a secret that is under Secrets Manager's own key. */
  private addKey(team: PolicyStatement["principals"], clusterName: string, region: string): KmsKey {
    const environment = AwsEnvironment.of(this);
    const secrets = environment.arn("secretsmanager", `secret:virtual-clusters/${clusterName}/*`, { region });
    return new KmsKey(this, "key", {
      region,
      description: `The secrets that the cluster ${clusterName} shares with its team`,
      enableKeyRotation: true,
      deletionWindowInDays: 7,
      policy: policyDocument([
        { actions: ["kms:*"], resources: ["*"], principals: { AWS: environment.accountPrincipal() } },
        {
          actions: ["kms:Decrypt"],
          resources: ["*"],
          principals: team,
          conditions: { StringLike: { "kms:EncryptionContext:SecretARN": secrets } },
        },
      ]),
    });
  }
}
