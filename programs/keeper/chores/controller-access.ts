/** Keeps a kubeconfig in a Secret on the host for each controller that runs there. */
import type { ControllerAccessSettings } from "../../../lib/contracts/keeper-settings";
import { kubeconfig } from "../../../lib/contracts/kubeconfig";
import { CONTROLLER_SECRET, controllerFiles } from "../../../lib/contracts/secrets";
import { isFresh, issueToken } from "../../shared/account-tokens";
import { type DataObject, secretData, secretValue } from "../../shared/kube-api";
import type { Chore } from "../chore";

/** Controllers outlast a keeper that is down over a long weekend. */
const LIFETIME_SECONDS = 7 * 86400;

export const controllerAccess: Chore<ControllerAccessSettings> = (accounts, { api, host, clusterName, log }) => {
  const path = `/api/v1/namespaces/${clusterName}/secrets/${CONTROLLER_SECRET}`;

  return async () => {
    const current = await host.get<DataObject>(path);
    const { server, ca } = api.connection();
    const cluster = { server, "certificate-authority-data": Buffer.from(ca).toString("base64") };
    const files: Record<string, string> = {};
    for (const account of accounts) {
      const names = controllerFiles(account);
      let token = secretValue(current, names.token);
      if (!token || !(await isFresh(api, account, token))) {
        token = await issueToken(api, account, LIFETIME_SECONDS);
        log(`issued a token for ${account}`);
      }
      files[names.token] = token;
      // client-go reads a kubeconfig once, but a token file beside it every minute.
      files[names.kubeconfig] = JSON.stringify(kubeconfig(clusterName, cluster, { tokenFile: names.token }));
    }
    const metadata = { name: CONTROLLER_SECRET };
    await host.apply(path, { apiVersion: "v1", kind: "Secret", metadata, data: secretData(files) });
    return 60;
  };
};
