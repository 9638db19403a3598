/** Notes on the host which Services have a load balancer, for a plan that would turn their controller off. */
import { BALANCERS_CONFIG_MAP } from "../../../lib/contracts/keeper-settings";
import type { Chore } from "../chore";
import { fullName } from "../pods";

export const loadBalancers: Chore<object> = (_, { api, host, clusterName }) => {
  let noted: string | undefined;

  return async () => {
    const all = await api.list("/api/v1/services", { fieldSelector: "spec.type=LoadBalancer" });
    // A Service with a loadBalancerClass is another controller's.
    const ours = all.filter(({ metadata }) =>
      metadata.finalizers?.includes("service.kubernetes.io/load-balancer-cleanup"),
    );
    const services = ours.map(fullName).join(", ");
    if (services !== noted) {
      const object = {
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name: BALANCERS_CONFIG_MAP },
        data: { services },
      };
      await host.apply(`/api/v1/namespaces/${clusterName}/configmaps/${BALANCERS_CONFIG_MAP}`, object);
      noted = services;
    }
    return 15;
  };
};
