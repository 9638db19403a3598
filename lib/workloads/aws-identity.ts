import { DataKubernetesSecretV1 } from "@cdktf/provider-kubernetes/lib/data-kubernetes-secret-v1";
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type { INetworkPolicyEgressRule } from "kubernetes-models/networking.k8s.io/v1";
import { planCheck } from "../core/errors";
import { expr } from "../core/terraform";
import type { StaticCredentials } from "../host/types";
import { type IEksCluster, PodIdentityRole } from "../identity/pod-identity-role";
import { Role } from "../identity/role";
import { tcpPorts } from "../kubernetes/network-policy";
import type { HostNamespace } from "./host-namespace";
import type { Volume } from "./pod-template";

const FOLDER = "/var/run/secrets/aws";
const POD_IDENTITY_AGENT = "169.254.170.23";
const KEYS = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];

/** What a pod needs to act as a role. */
export interface AwsIdentity {
  readonly role: Role;
  readonly env: Readonly<Record<string, string>>;
  readonly folder: string;
  readonly volume: Volume;
  readonly egress: INetworkPolicyEgressRule[];
  readonly ready: readonly ITerraformDependable[];
}

/** Makes a role for one service account, in the way that the host has of handing it to pods. */
export function awsIdentity(scope: Construct, namespace: HostNamespace, serviceAccount: string): AwsIdentity {
  const { podAccess, region } = namespace.host;
  const access =
    "podIdentity" in podAccess
      ? byPodIdentity(scope, podAccess.podIdentity, namespace, serviceAccount)
      : byStaticCredentials(scope, podAccess.staticCredentials, namespace, serviceAccount);
  return {
    ...access,
    folder: FOLDER,
    // A pod whose credentials are not there yet must fail, not fall back to the role of the host's node.
    env: { AWS_REGION: region, AWS_EC2_METADATA_DISABLED: "true", ...access.env },
    // AWS's APIs have no fixed addresses, and are private ones behind VPC endpoints.
    egress: [{ ports: tcpPorts(443) }, ...access.egress],
    ready: [access.role.policy, ...access.ready],
  };
}

type Access = Omit<AwsIdentity, "folder">;

/** EKS injects these settings only into pods admitted some seconds after the association, so we declare them. */
function byPodIdentity(scope: Construct, cluster: IEksCluster, namespace: HostNamespace, account: string): Access {
  const role = new PodIdentityRole(scope, "role", { cluster, namespace: namespace.name, serviceAccount: account });
  const token = { audience: "pods.eks.amazonaws.com", expirationSeconds: 86400, path: "token" };
  return {
    role,
    env: {
      AWS_CONTAINER_CREDENTIALS_FULL_URI: `http://${POD_IDENTITY_AGENT}/v1/credentials`,
      AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: `${FOLDER}/${token.path}`,
    },
    volume: { projected: { sources: [{ serviceAccountToken: token }] } },
    egress: [{ to: [{ ipBlock: { cidr: `${POD_IDENTITY_AGENT}/32` } }], ports: tcpPorts(80) }],
    ready: [role.association],
  };
}

function byStaticCredentials(
  scope: Construct,
  credentials: StaticCredentials,
  namespace: HostNamespace,
  account: string,
): Access {
  const role = new Role(scope, "role", {
    region: namespace.host.region,
    trust: [{ actions: ["sts:AssumeRole"], principals: { AWS: credentials.principalArn } }],
  });
  const { secretName: name } = credentials;
  const problem =
    `staticCredentials names the Secret ${credentials.namespace}/${name}, which is missing or lacks a key. ` +
    `Create it with ${KEYS.join(" and ")}.`;
  const source = new DataKubernetesSecretV1(scope, "static-credentials", {
    provider: namespace.host.kubernetes,
    metadata: { name, namespace: credentials.namespace },
    lifecycle: {
      postcondition: [planCheck(namespace.host, expr`alltrue([for key in ${KEYS} : can(self.data[key])])`, problem)],
    },
  });
  const profiles = [
    "[default]",
    `role_arn = ${role.roleArn}`,
    "source_profile = keys",
    "[profile keys]",
    ...KEYS.map((key) => `${key.toLowerCase()} = ${expr`trimspace(${source.fqn}.data[${key}])`}`),
  ];
  return {
    role,
    env: { AWS_CONFIG_FILE: `${FOLDER}/config`, AWS_SDK_LOAD_CONFIG: "true" },
    volume: namespace.addSecret(scope, `${account}-aws`, { config: `${profiles.join("\n")}\n` }),
    egress: [],
    ready: [],
  };
}
