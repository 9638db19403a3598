/** Opens a cluster again when a destroy was given up and the stack deployed, or a backup from then was restored. */
import { IN_SERVICE_CONFIG_MAP } from "../../../lib/contracts/keeper-settings";
import { isClosed, reopen } from "../../shared/teardown/admission";
import type { Chore } from "../chore";

export const resume: Chore<object> =
  (_, { api, host, clusterName, log }) =>
  async () => {
    const inService = `/api/v1/namespaces/${clusterName}/configmaps/${IN_SERVICE_CONFIG_MAP}`;
    if ((await isClosed(api)) && (await host.get(inService))) {
      await reopen(api);
      log("the cluster may make load balancers and volumes again");
    }
    return 30;
  };
