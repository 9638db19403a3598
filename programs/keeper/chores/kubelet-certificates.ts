/** Approves a new node's first certificate, and every kubelet's serving certificate, if it is for that node alone. */
import { EC2Client } from "@aws-sdk/client-ec2";
import type { KubeletCertificatesSettings } from "../../../lib/contracts/keeper-settings";
import { forEvery } from "../../shared/failures";
import type { LiveObject } from "../../shared/kube-api";
import { orIfClosed } from "../../shared/node-account";
import { NODES, type Node, clusterInstance } from "../../shared/nodes";
import type { Chore } from "../chore";
import { CLIENT_SIGNER, type Facts, type RequestSpec, SERVING_SIGNER, judgeRequest } from "../kubelet-requests";

const REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
/** A request that could not be judged in this time is refused. */
const PATIENCE_MS = 2 * 60_000;

interface Request extends LiveObject {
  readonly spec: RequestSpec;
  readonly status: { readonly conditions?: readonly object[] };
}

export const kubeletCertificates: Chore<KubeletCertificatesSettings> = (settings, { api, aws, clusterName, log }) => {
  const ec2 = aws(EC2Client);
  let changed: (() => Promise<void>) | undefined;

  /** Gives whether it was answered. */
  async function answer(request: Request, facts: Facts): Promise<boolean> {
    const { name, creationTimestamp } = request.metadata;
    const isLate = Date.now() - Date.parse(creationTimestamp) > PATIENCE_MS;
    const { approved, objection = isLate && "the cluster has no such instance or node" } = await judgeRequest(
      request.spec,
      facts,
    );
    if (!approved && !objection) return false;
    const outcome = approved ? { type: "Approved" } : { type: "Denied", message: objection };
    const conditions = [{ ...outcome, status: "True", reason: "Keeper" }];
    await api.send("PUT", `${REQUESTS}/${name}/approval`, { ...request, status: { conditions } });
    log(`${approved ? "approved" : "denied"} ${name} of ${request.spec.username}${approved ? "" : `: ${objection}`}`);
    return true;
  }

  return async () => {
    const waiting = changed?.();
    changed = undefined;
    await waiting;
    const list = await api.listAndWatch<Request>(REQUESTS);
    const pending = list.items.filter(isOurs);
    let allAnswered = true;
    if (pending.length > 0) {
      const nodes = await api.list<Node>(NODES);
      const instance: Facts["instance"] = (id) => clusterInstance(ec2, clusterName, id).catch(orIfClosed(undefined));
      await forEvery(pending, async (request) => {
        if (!(await answer(request, { ...settings, nodes, instance }))) allAnswered = false;
      });
    }
    if (!allAnswered) return 2;
    ({ changed } = list);
    return 0.1;
  };
};

/** The controller manager approves a node's renewal of its own client certificate. */
function isOurs({ spec: { signerName, username }, status }: Request): boolean {
  if (status.conditions) return false;
  if (signerName === SERVING_SIGNER) return username.startsWith("system:node:");
  return signerName === CLIENT_SIGNER && username.startsWith("system:bootstrap:");
}
