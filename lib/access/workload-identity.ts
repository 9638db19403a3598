import { IamOpenidConnectProvider } from "@cdktf/provider-aws/lib/iam-openid-connect-provider";
import { type ITerraformDependable, Token } from "cdktf";
import { Construct } from "constructs";
import { refuse } from "../core/errors";
import { AwsEnvironment } from "../core/stack";
import { expr } from "../core/terraform";
import { Role } from "../identity/role";
import { namespaceProblem, serviceAccountProblem } from "./names";

/** The same in every partition. */
const AUDIENCE = "sts.amazonaws.com";
const VOLUME = "aws-token";
const FOLDER = "/var/run/secrets/aws";

export interface WorkloadIdentityProps {
  /** The cluster's public issuer. */
  readonly issuerUrl: string;
  /** The region that pods call AWS in. */
  readonly region: string;
  /** What publishes the issuer's documents, which IAM reads when it is told of an issuer. */
  readonly dependsOn?: readonly ITerraformDependable[];
}

/** Makes an account trust a cluster's issuer. An account needs one for each cluster, and can have no second. */
export class WorkloadIdentity extends Construct {
  public readonly provider: IamOpenidConnectProvider;
  public readonly issuerUrl: string;
  public readonly region: string;

  constructor(scope: Construct, id: string, props: WorkloadIdentityProps) {
    super(scope, id);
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
    return new ServiceAccountRole(this, `role-${id}`, { ...options, identity: this });
  }
}

export interface ServiceAccountRoleOptions {
  readonly namespace: string;
  readonly serviceAccount: string;
  /** @default - made from the construct's path */
  readonly roleName?: string;
}

export interface ServiceAccountRoleProps extends ServiceAccountRoleOptions {
  readonly identity: WorkloadIdentity;
}

/** What a pod needs to act as a role, in the terms of a manifest. No webhook adds it. */
export interface PodSettings {
  /** Fields of the pod's spec. */
  readonly pod: { readonly serviceAccountName: string; readonly volumes: readonly object[] };
  /** Fields of each container that calls AWS. */
  readonly container: {
    readonly env: readonly { readonly name: string; readonly value: string }[];
    readonly volumeMounts: readonly object[];
  };
}

/** A role that only the pods of one service account, in one virtual cluster, may assume. */
export class ServiceAccountRole extends Role {
  public readonly podSettings: PodSettings;

  constructor(scope: Construct, id: string, props: ServiceAccountRoleProps) {
    const { identity, namespace, serviceAccount } = props;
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
