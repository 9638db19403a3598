import { KmsKey } from "@cdktf/provider-aws/lib/kms-key";
import { Token } from "cdktf";
import { Construct } from "constructs";
import type { Addons } from "../addons/addons";
import { HANDOFF_VERSION, type Handoff, type WithdrawnHandoff } from "../contracts/handoff";
import type { ControlPlaneSettings, IControlPlane } from "../control-plane/types";
import { refuse, requireLiterals } from "../core/errors";
import { AwsEnvironment } from "../core/stack";
import type { Endpoint } from "../endpoint/endpoint";
import { type PolicyStatement, policyDocument } from "../identity/policy";
import { roleArnProblems } from "../identity/role";
import type { Keeper } from "../keeper/keeper";

/** What the team's secrets and service account are called. */
const NAME = "team";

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

export interface ShareProps extends ShareOptions {
  readonly clusterName: string;
  /** The region of the team's nodes. */
  readonly region: string;
}

export interface SharedParts {
  readonly settings: ControlPlaneSettings;
  readonly controlPlane: IControlPlane;
  readonly endpoint: Endpoint;
  readonly keeper: Keeper;
  readonly addons: Addons;
}

/** The platform's side of a cluster whose nodes run in a team's account. `SharedCluster` is the team's side. */
export class Share extends Construct {
  public readonly accountId: string;
  public readonly region: string;
  /** The role in the team's account that the keeper acts through. It exists once the team has deployed. */
  public readonly keeperRoleArn: string;
  private readonly keeperRoleName: string;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: ShareProps,
  ) {
    super(scope, id);
    const { account, adminRoleArns, withdrawn } = props;
    requireLiterals(scope, { "sharedWith.withdrawn": withdrawn });
    refuse(scope, [
      !Token.isUnresolved(account) &&
        !(typeof account === "string" && /^\d{12}$/.test(account)) &&
        `sharedWith.account is ${JSON.stringify(account)}. Give the account's twelve digits, as a string.`,
      adminRoleArns?.length === 0 && "sharedWith.adminRoleArns is empty. Name a role, or leave it out.",
      ...roleArnProblems("sharedWith.adminRoleArns", adminRoleArns),
    ]);
    this.accountId = account;
    this.region = props.region;
    this.keeperRoleName = `${props.clusterName}-nodes-keeper`;
    this.keeperRoleArn = AwsEnvironment.of(this).arn("iam", `role/${this.keeperRoleName}`, { region: "", account });
  }

  /** Lets the team in, and gives the document that its stack is made from. */
  public open({ settings, controlPlane, endpoint, keeper, addons }: SharedParts): Handoff | WithdrawnHandoff {
    const { clusterName, account, region, adminRoleArns, withdrawn } = this.props;
    // The service stays after a withdrawal, since AWS deletes none that still has a connection.
    const { service } = endpoint;
    service.allowRegion(region);
    if (withdrawn) return { version: HANDOFF_VERSION, clusterName, withdrawn };
    service.allowAccount(account);

    // The team's roles do not exist yet, and a policy may name none that does not. So these trust the account.
    const team = { AWS: AwsEnvironment.of(this).accountPrincipal(account) };
    const read: PolicyStatement = { actions: ["secretsmanager:GetSecretValue"], principals: team };
    const kmsKeyArn = this.addKey(team).arn;
    const join = keeper.addJoinSecret(NAME, { region, kmsKeyArn, policy: [read] });
    const kubeconfig = keeper.addKubeconfig(NAME, {
      region,
      kmsKeyArn,
      server: endpoint.internal ? `https://${endpoint.privateHostname}` : endpoint.url,
      policy: [{ ...read, conditions: adminRoleArns && { ArnLike: { "aws:PrincipalArn": adminRoleArns } } }],
    });

    const { kubernetesVersion, podCidr, serviceCidr, cni, images } = settings;
    return {
      version: HANDOFF_VERSION,
      clusterName,
      kubernetesVersion,
      account,
      region,
      podCidr,
      serviceCidr,
      cni,
      privateLink: service.target,
      forwards: controlPlane.nodeForwards,
      pauseImage: images.pause,
      secrets: { joinArn: join.secretArn, kubeconfigArn: kubeconfig.secretArn, kmsKeyArn },
      issuerUrl: addons.issuer?.url,
      controllerRoles: addons.agreedRoles,
      keeperRole: { roleName: this.keeperRoleName, trustedRoleArn: keeper.role.roleArn },
    };
  }

  /** Another account cannot read a secret that is under Secrets Manager's own key. */
  private addKey(team: PolicyStatement["principals"]): KmsKey {
    const { clusterName, region } = this.props;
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
