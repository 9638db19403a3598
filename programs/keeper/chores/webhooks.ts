/**
 * Lets the cluster's own workings past a tenant's webhook for as long as that is down and fails closed. Otherwise no node
 * could join, not even one for the webhook's pods. The tenant's workloads stay subject to it.
 */
import { KEEPER_USER } from "../../../lib/contracts/keeper-settings";
import { forEvery } from "../../shared/failures";
import { finding } from "../../shared/finding";
import type { KubeApi, LiveObject } from "../../shared/kube-api";
import type { Chore } from "../chore";

const COLLECTIONS = ["mutating", "validating"].map(
  (kind) => `/apis/admissionregistration.k8s.io/v1/${kind}webhookconfigurations`,
);
/** What nodes, their agents and the control plane write. A webhook for other groups is the tenant's own business. */
const GROUPS = /^(|\*|apps|(authentication|authorization|certificates|coordination|discovery|storage)\.k8s\.io)$/;
/** A webhook that failed one of the keeper's calls is tried again after this time. */
const RETRY_MS = 5 * 60_000;

/** Kubernetes' own users and the keeper, outside the tenant's namespaces. Published kubeconfigs are the tenant's. */
const EXEMPTION = {
  name: "virtual-clusters/while-down",
  expression: `!(
    (!has(request.namespace) || request.namespace in ['', 'kube-system', 'kube-node-lease']) &&
    request.userInfo.username.matches(
      '^(${KEEPER_USER}$|system:(apiserver$|kube-|konnectivity-server$|node:|bootstrap:|serviceaccount:kube-system:))') &&
    !request.userInfo.username.startsWith('system:serviceaccount:kube-system:virtual-clusters-'))`,
};

interface Webhook {
  readonly name: string;
  readonly failurePolicy: string;
  readonly clientConfig: { readonly service?: { readonly namespace: string; readonly name: string } };
  readonly rules?: readonly { readonly apiGroups: readonly string[] }[];
  readonly matchConditions?: readonly { readonly name: string }[];
}

interface Configuration extends LiveObject {
  readonly webhooks?: readonly Webhook[];
}

export const webhooks: Chore<object> = (_, { api, states, log, report }) => {
  const failedAt = new Map<string, number>();

  async function isDown({ name, failurePolicy, rules = [], clientConfig }: Webhook): Promise<boolean> {
    if (failurePolicy !== "Fail" || !rules.some(({ apiGroups }) => apiGroups.some((it) => GROUPS.test(it))))
      return false;
    if (clientConfig.service && !(await hasBackend(api, clientConfig.service))) return true;
    return Date.now() - (failedAt.get(name) ?? 0) < RETRY_MS;
  }

  return async () => {
    for (const { problem = "" } of states.values()) {
      for (const [, name = ""] of problem.matchAll(/failed calling webhook "([^"]+)"/g)) failedAt.set(name, Date.now());
    }
    const problems: string[] = [];
    await forEvery(COLLECTIONS, async (collection) => {
      for (const { metadata, webhooks: hooks = [] } of await api.list<Configuration>(collection)) {
        for (const hook of hooks) {
          const down = await isDown(hook);
          if (down)
            problems.push(`${hook.name}, of ${metadata.name}, is down and refuses what it matches. Mend or delete it`);
          if (down === (hook.matchConditions ?? []).some(({ name }) => name === EXEMPTION.name)) continue;
          const condition = down ? EXEMPTION : { name: EXEMPTION.name, $patch: "delete" };
          const patch = { webhooks: [{ name: hook.name, matchConditions: [condition] }] };
          await api.send("PATCH", `${collection}/${metadata.name}`, patch, "application/strategic-merge-patch+json");
          log(`${hook.name} ${down ? "is down, so the cluster's own workings pass it" : "sees every request again"}`);
        }
      }
    }).finally(() => report([finding("webhooks", problems, "none that fails closed is down")]));
    return 10;
  };
};

async function hasBackend(api: KubeApi, { namespace, name }: { namespace: string; name: string }): Promise<boolean> {
  const service = await api.get<{ spec: { type: string } }>(`/api/v1/namespaces/${namespace}/services/${name}`);
  if (!service || service.spec.type === "ExternalName") return service !== undefined;
  const slices = await api.list<{ endpoints: { conditions: { ready?: boolean } }[] | null }>(
    `/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`,
    { labelSelector: `kubernetes.io/service-name=${name}` },
  );
  return slices.some(({ endpoints }) => endpoints?.some(({ conditions }) => conditions.ready !== false));
}
