/** Sends the audit log of every control plane on the host to CloudWatch, by Fluent Bit. */
import { CloudwatchLogGroup } from "@cdktf/provider-aws/lib/cloudwatch-log-group";
import type { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import type { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { AUDIT_COLLECTOR_IMAGE } from "../../contracts/versions";
import { type IEksCluster, PodIdentityRole } from "../../identity/pod-identity-role";
import { serviceAccount } from "../../kubernetes/rbac";
import { KubernetesResource } from "../../kubernetes/resource";

const NAME = "audit-collector";
const NAMESPACE = "kube-system";
const STATE = "/var/lib/audit-collector";

function groupName(host: string): string {
  return `/virtual-clusters/hosts/${host}/audit`;
}

/** The log group, and a role that can only add to it. */
export function auditCollectorRole(scope: Construct, cluster: IEksCluster): PodIdentityRole {
  const { region, clusterName } = cluster;
  const group = new CloudwatchLogGroup(scope, "audit-logs", {
    region,
    name: groupName(clusterName),
    retentionInDays: 90,
  });
  const role = new PodIdentityRole(scope, NAME, { cluster, namespace: NAMESPACE, serviceAccount: NAME });
  role.addToPolicy({
    actions: ["logs:CreateLogStream", "logs:PutLogEvents"],
    resources: [`${group.arn}:log-stream:*`],
  });
  return role;
}

export function installAuditCollector(
  scope: Construct,
  provider: KubernetesProvider,
  host: Pick<IEksCluster, "clusterName" | "region">,
): TerraformResource {
  const account = new KubernetesResource(scope, `${NAME}-account`, serviceAccount(NAME, NAMESPACE), { provider });
  const labels = { "app.kubernetes.io/name": NAME };
  const container = {
    name: NAME,
    image: AUDIT_COLLECTOR_IMAGE,
    command: ["/fluent-bit/bin/fluent-bit", ...pipeline(host)],
    resources: { requests: { cpu: "10m", memory: "32Mi" }, limits: { memory: "256Mi" } },
    // It is root, who owns the logs, and needs no capability for that.
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
    volumeMounts: [
      { name: "logs", mountPath: "/var/log", readOnly: true },
      { name: "state", mountPath: STATE },
    ],
  };
  const spec = {
    serviceAccountName: account.nameReference,
    automountServiceAccountToken: false,
    priorityClassName: "system-node-critical",
    nodeSelector: { "kubernetes.io/os": "linux" },
    tolerations: [{ operator: "Exists" as const }],
    containers: [container],
    volumes: [
      { name: "logs", hostPath: { path: "/var/log" } },
      { name: "state", hostPath: { path: STATE, type: "DirectoryOrCreate" as const } },
    ],
  };
  return new KubernetesResource(
    scope,
    NAME,
    {
      apiVersion: "apps/v1",
      kind: "DaemonSet",
      metadata: { name: NAME, namespace: NAMESPACE },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    },
    { provider },
  );
}

/** An API server writes its audit log to standard output, and all else to standard error. */
function pipeline({ clusterName, region }: Pick<IEksCluster, "clusterName" | "region">): string[] {
  const plugin = (kind: string, name: string, properties: Record<string, string>): string[] => [
    `--${kind}=${name}`,
    ...Object.entries(properties).map(([key, value]) => `--prop=${key}=${value}`),
  ];
  return [
    ...plugin("input", "tail", {
      // The kubelet names each file <pod>_<namespace>_<container>-<id>.log.
      path: "/var/log/containers/api-server-*_api-server-*.log",
      tag_regex: "api-server-[^_]+_(?<namespace>[^_]+)_",
      tag: "<namespace>",
      "multiline.parser": "cri",
      db: `${STATE}/positions.db`,
      read_from_head: "on",
      refresh_interval: "5",
      buffer_max_size: "1M",
      skip_long_lines: "on",
      mem_buf_limit: "64M",
    }),
    ...plugin("filter", "grep", { match: "*", regex: "stream stdout" }),
    ...plugin("output", "cloudwatch_logs", {
      match: "*",
      region,
      log_group_name: groupName(clusterName),
      log_stream_prefix: "cluster/",
      log_key: "log",
      retry_limit: "no_limits",
    }),
  ];
}
