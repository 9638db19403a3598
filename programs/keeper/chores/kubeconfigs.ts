/** Publishes kubeconfigs, each with the token of a service account of its own: a certificate could not be revoked. */
import type { KubeconfigsSettings } from "../../../lib/contracts/keeper-settings";
import { kubeconfig } from "../../../lib/contracts/kubeconfig";
import { ACCOUNTS, isFresh, issueToken } from "../../shared/account-tokens";
import { forEvery } from "../../shared/failures";
import type { Chore } from "../chore";
import { applyOrReplace } from "../objects/apply";
import { SecretWriter } from "../secret-writer";

/** Renewed after a quarter of it, so any copy has three weeks left when it is fetched. */
const LIFETIME_SECONDS = 28 * 86400;
const RBAC = "rbac.authorization.k8s.io";
const BINDINGS = `/apis/${RBAC}/v1/clusterrolebindings`;
const LABEL = "virtual-clusters/kubeconfig";

export const kubeconfigs: Chore<KubeconfigsSettings> = (settings, { api, clusterName, log }) => {
  const wanted = settings.map((it) => ({ ...it, writer: new SecretWriter(it), checked: false }));

  async function revokeOthers(collection: string): Promise<void> {
    for (const { metadata } of await api.list(collection, { labelSelector: LABEL })) {
      if (wanted.some(({ name }) => name === metadata.labels?.[LABEL])) continue;
      await api.delete(`${collection}/${metadata.name}`);
      log(`deleted ${collection}/${metadata.name}`);
    }
  }

  async function publish(entry: (typeof wanted)[number]): Promise<void> {
    const { name, server, clusterRole, writer } = entry;
    const account = `virtual-clusters-${name}`;
    const labels = { [LABEL]: name };
    const subject = { name: account, namespace: "kube-system" };
    await applyOrReplace(api, ACCOUNTS, { apiVersion: "v1", kind: "ServiceAccount", metadata: { ...subject, labels } });
    await applyOrReplace(api, BINDINGS, {
      apiVersion: `${RBAC}/v1`,
      kind: "ClusterRoleBinding",
      metadata: { name: `virtual-clusters:kubeconfig:${name}`, labels },
      roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: clusterRole },
      subjects: [{ kind: "ServiceAccount", ...subject }],
    });

    const cluster = { server, "certificate-authority-data": Buffer.from(api.connection().ca).toString("base64") };
    const render = (token: string): string => JSON.stringify(kubeconfig(clusterName, cluster, { token }), null, 2);
    const published = await writer.read();
    const token = published && /"token": "([^"]+)"/.exec(published)?.[1];
    if (!token || published !== render(token) || !(await isFresh(api, account, token))) {
      const value = render(await issueToken(api, account, LIFETIME_SECONDS));
      await (entry.checked ? writer.repair(value) : writer.write(value));
      log(`published "${name}"`);
    }
    entry.checked = true;
  }

  return async () => {
    await forEvery([ACCOUNTS, BINDINGS], revokeOthers);
    await forEvery(wanted, publish);
    return 60;
  };
};
