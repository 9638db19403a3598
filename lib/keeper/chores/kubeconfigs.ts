/** Publishes kubeconfigs, each with the token of a service account of its own: a certificate could not be revoked. */
import type { KubeconfigsSettings } from "../../addons/keeper/settings";
import { kubeconfig } from "../../core/kubeconfig";
import type { KubernetesObject } from "../../core/kubernetes";
import { accountSubject, bindClusterRole, serviceAccount } from "../../core/rbac";
import { ACCOUNTS, isFresh, issueToken } from "../account-tokens";
import type { Chore } from "../chore";
import { forEvery } from "../failures";
import { applyOrReplace } from "../objects/apply";
import { Publication } from "../publication";

/** Renewed after a quarter of it, so any copy has three weeks left when it is fetched. */
const LIFETIME_SECONDS = 28 * 86400;
const BINDINGS = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings";
const LABEL = "virtual-clusters/kubeconfig";

export const kubeconfigs: Chore<KubeconfigsSettings> = (settings, { api, clusterName, log }) => {
  const wanted = settings.map((it) => ({ ...it, publication: new Publication(it), checked: false }));

  async function revokeOthers(collection: string): Promise<void> {
    for (const { metadata } of await api.list(collection, { labelSelector: LABEL })) {
      if (wanted.some(({ name }) => name === metadata.labels?.[LABEL])) continue;
      await api.delete(`${collection}/${metadata.name}`);
      log(`deleted ${collection}/${metadata.name}`);
    }
  }

  async function publish(entry: (typeof wanted)[number]): Promise<void> {
    const { name, server, clusterRole, publication } = entry;
    const account = `virtual-clusters-${name}`;
    const labelled = (it: KubernetesObject): KubernetesObject => ({
      ...it,
      metadata: { ...it.metadata, labels: { [LABEL]: name } },
    });
    const binding = bindClusterRole(`virtual-clusters:kubeconfig:${name}`, clusterRole, [accountSubject(account)]);
    await applyOrReplace(api, ACCOUNTS, labelled(serviceAccount(account)));
    await applyOrReplace(api, BINDINGS, labelled(binding));

    const cluster = { server, "certificate-authority-data": Buffer.from(api.connection().ca).toString("base64") };
    const render = (token: string): string => JSON.stringify(kubeconfig(clusterName, cluster, { token }), null, 2);
    const published = await publication.read();
    const token = published && /"token": "([^"]+)"/.exec(published)?.[1];
    if (!token || published !== render(token) || !(await isFresh(api, account, token))) {
      const value = render(await issueToken(api, account, LIFETIME_SECONDS));
      await (entry.checked ? publication.repair(value) : publication.write(value));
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
