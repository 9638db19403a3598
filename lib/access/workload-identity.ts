import { IamOpenidConnectProvider } from "@cdktf/provider-aws/lib/iam-openid-connect-provider";
import { type ITerraformDependable, Token } from "cdktf";
import { Construct } from "constructs";
import { checkArguments } from "../core/check-arguments";
import { refuse } from "../core/errors";
import { AwsEnvironment } from "../core/stack";
import { expr } from "../core/terraform";
import { Role } from "../identity/role";
import { namespaceProblem, serviceAccountProblem } from "./names";

/** The same in every partition. */
const AUDIENCE = "sts.amazonaws.com";
const VOLUME = "aws-token";
const FOLDER = "/var/run/secrets/aws";

/** The issuer that a `WorkloadIdentity` trusts. */
export interface WorkloadIdentityProps {
  /** The cluster's public issuer. */
  readonly issuerUrl: string;
  /** The region that pods call AWS in. */
  readonly region: string;
  /**
   * What publishes the issuer's documents, which IAM reads when it is told of an issuer.
   * @default - they are published already
   */
  readonly dependsOn?: readonly ITerraformDependable[];
}

/** Makes an account trust a cluster's issuer. An account needs one for each cluster, and can have no second. */
export class WorkloadIdentity extends Construct {
  /** IAM's record of the issuer. */
  public readonly provider: IamOpenidConnectProvider;
  /** The cluster's public issuer. */
  public readonly issuerUrl: string;
  /** The region that pods call AWS in. */
  public readonly region: string;

  constructor(scope: Construct, id: string, props: WorkloadIdentityProps) {
    super(scope, id);
    checkArguments(this, "WorkloadIdentity", props);
    const { issuerUrl: url, dependsOn = [] } = props;
    refuse(this, [
      !Token.isUnresolved(url) &&
        !/^https:\/\/\S+[^/]$/.test(url) &&
        `issuerUrl is "${url}". Give the cluster's issuer, which starts with https:// and has no slash at its end.`,
    ]);
    this.issuerUrl = url;
    this.region = props.region;
    this.provider = new IamOpenidConnectProvider(this, "provider", {
      url,
      clientIdList: [AUDIENCE],
      dependsOn: [...dependsOn],
    });
  }

  /** Gives a service account an IAM role, with no permissions yet. */
  public addRole(id: string, options: ServiceAccountRoleOptions): ServiceAccountRole {
    checkArguments([this, id], "WorkloadIdentity.addRole", options);
    return new ServiceAccountRole(this, `role-${id}`, this, options);
  }
}

/** Which pods may assume a `ServiceAccountRole`. */
export interface ServiceAccountRoleOptions {
  /** The service account's namespace in the virtual cluster. */
  readonly namespace: string;
  /** Its name. The role does not create it. */
  readonly serviceAccount: string;
  /**
   * The role's name in IAM.
   * @default - made from the construct's path
   */
  readonly roleName?: string;
}

/** A role that only the pods of one service account, in one virtual cluster, may assume. */
export class ServiceAccountRole extends Role {
  /** What a pod needs to act as the role, in the terms of a manifest. No webhook adds it. */
  public readonly podSettings: {
    /** Fields of the pod's spec. */
    readonly pod: {
      /** The service account that may assume the role. */
      readonly serviceAccountName: string;
      /** The volume with its token. */
      readonly volumes: readonly object[];
    };
    /** Fields of each container that calls AWS. */
    readonly container: {
      /** The variables that AWS's SDKs read. */
      readonly env: readonly {
        /** Such as `AWS_ROLE_ARN`. */
        readonly name: string;
        /** It may be a token. */
        readonly value: string;
      }[];
      /** The mount of the token's volume. */
      readonly volumeMounts: readonly object[];
    };
  };

  /** @internal */
  constructor(scope: Construct, id: string, identity: WorkloadIdentity, props: ServiceAccountRoleOptions) {
    const { namespace, serviceAccount } = props;
    const issuer = expr`trimprefix(${identity.issuerUrl}, "https://")`;
    // No reference to the provider, which waits for the keeper: the keeper's manifests may name this role.
    const providerArn = AwsEnvironment.of(scope).arn("iam", `oidc-provider/${issuer}`, { region: "" });
    super(scope, id, {
      roleName: props.roleName,
      region: identity.region,
      trust: [
        {
          actions: ["sts:AssumeRoleWithWebIdentity"],
          principals: { Federated: providerArn },
          conditions: {
            StringEquals: {
              [`${issuer}:aud`]: AUDIENCE,
              [`${issuer}:sub`]: `system:serviceaccount:${namespace}:${serviceAccount}`,
            },
          },
        },
      ],
    });
    refuse(this, [namespaceProblem("namespace", namespace), serviceAccountProblem("serviceAccount", serviceAccount)]);

    const env = {
      AWS_ROLE_ARN: this.roleArn,
      AWS_WEB_IDENTITY_TOKEN_FILE: `${FOLDER}/token`,
      AWS_REGION: identity.region,
      AWS_STS_REGIONAL_ENDPOINTS: "regional",
    };
    const serviceAccountToken = { audience: AUDIENCE, expirationSeconds: 3600, path: "token" };
    this.podSettings = {
      pod: {
        serviceAccountName: serviceAccount,
        volumes: [{ name: VOLUME, projected: { sources: [{ serviceAccountToken }] } }],
      },
      container: {
        env: Object.entries(env).map(([name, value]) => ({ name, value })),
        volumeMounts: [{ name: VOLUME, mountPath: FOLDER, readOnly: true }],
      },
    };
  }
}
