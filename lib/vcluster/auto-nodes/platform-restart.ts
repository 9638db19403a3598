import { readFileSync } from "node:fs";
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type { IContainer } from "kubernetes-models/v1";
import { SERVICE_ACCOUNT_FOLDER } from "../../contracts/names";
import { packagePath } from "../../contracts/package-path";
import { chartOf, release } from "../../host/release";
import type { IHostCluster } from "../../host/types";
import type { Manifest } from "../../kubernetes/objects";
import { accountSubject, permit, rule, serviceAccount } from "../../kubernetes/rbac";
import { PLATFORM_NAME } from "../platform/prerequisite";

const NAME = "virtual-clusters-restart";

export interface PlatformRestartProps {
  readonly host: IHostCluster;
  readonly namespace: string;
  /** A Node image. */
  readonly image: string;
  readonly association: ITerraformDependable;
}

/** Complete once the Platform's pods have their role, and serve again. */
export function restartPlatform(scope: Construct, props: PlatformRestartProps): ITerraformDependable {
  const { host, namespace, image } = props;
  const env = {
    NAMESPACE: namespace,
    NAME: PLATFORM_NAME,
    TOKEN_FILE: `${SERVICE_ACCOUNT_FOLDER}/token`,
    NODE_EXTRA_CA_CERTS: `${SERVICE_ACCOUNT_FOLDER}/ca.crt`,
  };
  const script = readFileSync(packagePath("lib/vcluster/auto-nodes/files/restart-platform.mjs"), "utf8");
  const container: IContainer = {
    name: "restart",
    image,
    command: ["/usr/local/bin/node", "--input-type=module", "-e", script],
    env: Object.entries(env).map(([name, value]) => ({ name, value })),
    resources: { requests: { cpu: "10m", memory: "64Mi" } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
  };
  const job: Manifest = {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: {
      name: NAME,
      annotations: {
        "helm.sh/hook": "post-install,post-upgrade",
        "helm.sh/hook-delete-policy": "before-hook-creation,hook-succeeded",
      },
    },
    spec: {
      backoffLimit: 1,
      activeDeadlineSeconds: 840,
      template: {
        spec: {
          serviceAccountName: NAME,
          restartPolicy: "Never",
          securityContext: { runAsNonRoot: true, runAsUser: 65532, seccompProfile: { type: "RuntimeDefault" } },
          containers: [container],
        },
      },
    },
  };
  const rules = [rule("", ["pods"], ["list"]), rule("apps", ["deployments"], ["get", "patch"], [PLATFORM_NAME])];
  return release(scope, "restart", {
    host,
    namespace,
    name: NAME,
    ...chartOf(scope, [
      serviceAccount(NAME, namespace),
      ...permit(NAME, rules, [accountSubject(NAME, namespace)], namespace),
      job,
    ]),
    timeout: 900,
    dependsOn: [props.association],
  });
}
