/**
 * Keeps a current bootstrap token in each join secret. The tokens in the cluster are the only record, so a restart
 * at any point carries on with the same one.
 */
import { randomInt } from "node:crypto";
import type { JoinDocument, JoinSecretsSettings } from "../../addons/keeper/settings";
import type { Chore } from "../chore";
import { forEvery } from "../failures";
import { type DataObject, type KubeApi, secretData, secretValue } from "../kube-api";
import { Publication } from "../publication";

const SECRETS = "/api/v1/namespaces/kube-system/secrets";
/** Its value is the name of the join secret that a token is for. */
const LABEL = "virtual-clusters/join-secret";
const ALPHABET = "abcdefghijklmnopqrstuvwxyz0123456789";

interface Token {
  readonly objectName: string;
  readonly owner?: string;
  readonly value: string;
  readonly expiresAt: string;
}

export const joinSecrets: Chore<JoinSecretsSettings> = ({ secrets, tokenLifetimeSeconds }, { api, log, report }) => {
  const lifetime = tokenLifetimeSeconds * 1000;
  const publications = new Map(secrets.map((secret) => [secret.name, new Publication(secret)]));
  const expiries: Record<string, string> = {};
  const isYoung = (expiresAt: string): boolean => timeLeft(expiresAt) > lifetime / 2 && timeLeft(expiresAt) <= lifetime;

  async function publish(name: string, publication: Publication, tokens: Token[]): Promise<void> {
    const token = tokens.find((it) => isYoung(it.expiresAt)) ?? (await createToken(api, name, lifetime));
    const { expiresAt } = token;
    const document: JoinDocument = { version: 1, caCertificate: api.connection().ca, token: token.value, expiresAt };
    const value = JSON.stringify(document);
    const published = await publication.read();
    if (published !== value) {
      const known = expiries[name];
      await (known && isYoung(known) ? publication.repair(value) : publication.write(value));
      log(`published a token for "${name}" that ends at ${expiresAt}`);
    }
    expiries[name] = expiresAt;
    report({ expiries });
  }

  return async () => {
    const tokens = (await api.list<DataObject>(SECRETS, { labelSelector: LABEL })).map(readToken);
    const ended = tokens.filter((it) => !publications.has(it.owner ?? "") || !(timeLeft(it.expiresAt) > 0));
    await forEvery(ended, async ({ objectName, owner }) => {
      await api.delete(`${SECRETS}/${objectName}`);
      log(`deleted ${objectName} of "${owner}"`);
    });
    await forEvery(publications, ([name, publication]) => {
      const own = tokens.filter((it) => it.owner === name);
      return publish(name, publication, own);
    });
    return Math.min(60, tokenLifetimeSeconds / 10);
  };
};

function timeLeft(expiresAt: string): number {
  return Date.parse(expiresAt) - Date.now();
}

function readToken(secret: DataObject): Token {
  return {
    objectName: secret.metadata.name,
    owner: secret.metadata.labels?.[LABEL],
    value: `${secretValue(secret, "token-id")}.${secretValue(secret, "token-secret")}`,
    expiresAt: secretValue(secret, "expiration") ?? "",
  };
}

async function createToken(api: KubeApi, owner: string, lifetime: number): Promise<Token> {
  const random = (length: number): string =>
    Array.from({ length }, () => ALPHABET[randomInt(ALPHABET.length)]).join("");
  const id = random(6);
  const secret = await api.create<DataObject>(SECRETS, {
    metadata: {
      name: `bootstrap-token-${id}`,
      // vCluster marks its own tokens so. Nothing else reads these two.
      labels: { [LABEL]: owner, "vcluster.loft.sh/token": "true", "vcluster.loft.sh/token-node-type": "worker" },
    },
    type: "bootstrap.kubernetes.io/token",
    data: secretData({
      "token-id": id,
      "token-secret": random(16),
      expiration: new Date(Date.now() + lifetime).toISOString().replace(/\.\d+/, ""),
      "usage-bootstrap-authentication": "true",
      "usage-bootstrap-signing": "true",
      "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
    }),
  });
  return readToken(secret);
}
