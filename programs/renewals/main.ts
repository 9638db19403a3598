/** Follows cert-manager's renewals in one namespace of the host. Its arguments are those of `ChainSecrets`, if any. */
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { RENEWED_LABEL } from "../../lib/contracts/certificates";
import { SERVICE_ACCOUNT_FOLDER } from "../../lib/contracts/names";
import { hostApi } from "../shared/connections";
import { messageOf } from "../shared/failures";
import type { DataObject } from "../shared/kube-api";
import { publishAuthority } from "./authority";
import { restartOnRenewal } from "./restart";

const ROUND_MS = 10_000;

async function follow(from?: string, to?: string): Promise<never> {
  const api = hostApi(SERVICE_ACCOUNT_FOLDER);
  const namespace = readFileSync(`${SERVICE_ACCOUNT_FOLDER}/namespace`, "utf8");
  const path = `/api/v1/namespaces/${namespace}/secrets`;
  for (;;) {
    try {
      const list = await api.list<DataObject>(path, { labelSelector: RENEWED_LABEL });
      const secrets = new Map(list.map((secret) => [secret.metadata.name, secret]));
      const chain = from && secrets.get(from);
      if (chain && to) await publishAuthority(api, `${path}/${to}`, chain, secrets.get(to));
      await restartOnRenewal(api, namespace, secrets);
    } catch (error) {
      console.error(messageOf(error));
    }
    await sleep(ROUND_MS);
  }
}

// A container's first process has no default handler.
process.once("SIGTERM", () => process.exit(143));
void follow(...process.argv.slice(2));
