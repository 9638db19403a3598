import { createHash } from "node:crypto";
import { RESTARTED_AT, STARTED_WITH } from "../../lib/contracts/certificates";
import { forEvery } from "../shared/failures";
import type { DataObject, KubeApi, LiveObject } from "../shared/kube-api";

interface Workload extends LiveObject {
  readonly spec: { readonly template: { readonly spec: { volumes?: { secret?: { secretName: string } }[] } } };
  readonly status: { readonly readyReplicas?: number };
}

/** What of a Secret the pods of each kind read only as they start. */
const READ_AT_START: Record<string, (data: NonNullable<DataObject["data"]>) => unknown> = {
  // Konnectivity never reads its certificate again. A Deployment starts its new pod before it ends the old.
  deployments: (data) => [data["tls.crt"], data["ca.crt"]],
  // A lone etcd member is away while it restarts, and it does read its own certificate again. Not so its CA's.
  statefulsets: (data) => data["ca.crt"] ?? data["tls.crt"],
};

/** Rolls each workload whose pods started with a certificate that has been renewed since. */
export async function restartOnRenewal(
  api: KubeApi,
  namespace: string,
  secrets: ReadonlyMap<string, DataObject>,
): Promise<void> {
  for (const [kind, readAtStart] of Object.entries(READ_AT_START)) {
    const path = `/apis/apps/v1/namespaces/${namespace}/${kind}`;
    await forEvery(await api.list<Workload>(path), async ({ metadata, spec, status }) => {
      const volumes = spec.template.spec.volumes ?? [];
      const mounted = volumes.map(({ secret }) => secrets.get(secret?.secretName ?? "")?.data).filter((data) => !!data);
      const now = createHash("sha256")
        .update(JSON.stringify(mounted.map(readAtStart)))
        .digest("hex");
      const before = metadata.annotations?.[STARTED_WITH];
      // Until a first pod runs, Secrets are still appearing, and that is no renewal.
      if (mounted.length === 0 || now === before || !(before || status.readyReplicas)) return;
      const restart = { template: { metadata: { annotations: { [RESTARTED_AT]: new Date().toISOString() } } } };
      await api.merge(`${path}/${metadata.name}`, {
        metadata: { annotations: { [STARTED_WITH]: now } },
        spec: before ? restart : undefined,
      });
      if (before) console.log(`Restarting ${metadata.name}, since a certificate was renewed.`);
    });
  }
}
