import type { IContainer, ISecurityContext, IVolume } from "kubernetes-models/v1";
import { type Values, valueAt } from "../../core/value-path";
import type { SecretOrConfigMap } from "../../kubernetes/namespace";
import type { IPki } from "../../pki/types";

/** Copies the files that it is given the names of. The image has Node, and need have nothing else. */
const COPY = `const fs = require("fs");
fs.mkdirSync("/data/pki/etcd", { recursive: true });
for (const file of process.argv.slice(1)) {
  fs.writeFileSync("/data/pki/" + file, fs.readFileSync("/seed/" + file), { mode: 0o600 });
}`;

export const CONTAINER_SECURITY = "controlPlane.statefulSet.security.containerSecurityContext";
/** The chart's defaults for vCluster's container. */
const USER = { runAsUser: 0, runAsGroup: 0, runAsNonRoot: undefined };

/** What puts a cluster's own authorities where vCluster looks before it makes any. */
export interface Seed {
  readonly secrets: readonly SecretOrConfigMap[];
  readonly volume: IVolume;
  readonly initContainer: IContainer;
}

/**
 * vCluster has kubeadm fill `/data/pki`, and kubeadm keeps the authorities that it finds there. Copied in the pod,
 * their keys need not pass through Terraform, and all replicas start from the same.
 */
export function seed(pki: IPki, image: string, values: Values): Seed {
  const pairs = [
    { secret: pki.authority("cluster"), certificate: "ca.crt", key: "ca.key" },
    { secret: pki.authority("proxy"), certificate: "front-proxy-ca.crt", key: "front-proxy-ca.key" },
    { secret: pki.authority("etcd"), certificate: "etcd/ca.crt", key: "etcd/ca.key" },
    { secret: pki.serviceAccountKey(), certificate: "sa.pub", key: "sa.key" },
  ];
  const sources = pairs.map(({ secret: { name }, certificate, key }) => ({
    secret: {
      name,
      items: [
        { key: "tls.crt", path: certificate },
        { key: "tls.key", path: key },
      ],
    },
  }));
  return {
    secrets: pairs.map(({ secret }) => secret),
    volume: { name: "seed", projected: { sources } },
    initContainer: {
      name: "seed",
      image,
      command: ["/usr/local/bin/node", "-e", COPY, ...pairs.flatMap(({ certificate, key }) => [certificate, key])],
      resources: { requests: { cpu: "10m", memory: "64Mi" } },
      securityContext: { ...userOf(values), allowPrivilegeEscalation: false, readOnlyRootFilesystem: true },
      volumeMounts: [
        { name: "seed", mountPath: "/seed", readOnly: true },
        { name: "data", mountPath: "/data" },
      ],
    },
  };
}

/** Only their owner can read the copies, so vCluster's own user makes them. To Helm a null removes a default. */
function userOf(values: Values): ISecurityContext {
  if (valueAt(values, CONTAINER_SECURITY) === null) return {};
  const fields = Object.entries(USER).map(([key, preset]) => {
    const given = valueAt(values, `${CONTAINER_SECURITY}.${key}`);
    return [key, given === null ? undefined : (given ?? preset)];
  });
  return Object.fromEntries(fields) as ISecurityContext;
}
