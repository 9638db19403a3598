import { readFileSync } from "node:fs";

import { dirname, resolve } from "node:path";
import type { ConnectionOptions } from "node:tls";
import { SERVICE_ACCOUNT_FOLDER } from "../../../../lib/contracts/names";
import { KubeClient } from "../../host/client";

type Section = Readonly<Record<string, string | undefined>>;

/** A client by a kubeconfig in JSON or, without one, by the pod's service account. */
export function connectToApi(kubeconfig: string, options: ConnectionOptions = {}): KubeClient {
  const read = (file = ""): string => file && readFileSync(resolve(dirname(kubeconfig), file), "utf8");
  if (!kubeconfig) {
    const { KUBERNETES_SERVICE_HOST, KUBERNETES_SERVICE_PORT } = process.env;
    const url = `https://${KUBERNETES_SERVICE_HOST}:${KUBERNETES_SERVICE_PORT}`;
    return new KubeClient(url, read(`${SERVICE_ACCOUNT_FOLDER}/ca.crt`), read(`${SERVICE_ACCOUNT_FOLDER}/token`));
  }
  const { clusters, users } = JSON.parse(read(kubeconfig)) as {
    clusters: [{ cluster: Section }];
    users: [{ user: Section }];
  };
  const [{ cluster }] = clusters;
  const [{ user }] = users;
  const tls = { ...options, cert: read(user["client-certificate"]), key: read(user["client-key"]) };
  const ca = read(cluster["certificate-authority"]) || atob(cluster["certificate-authority-data"] ?? "");
  return new KubeClient(cluster.server ?? "", ca, user.token ?? read(user.tokenFile), tls);
}
