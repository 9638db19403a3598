/**
 * Keeps a current bootstrap token in each join secret. The tokens in the cluster are the only record, so a restart
 * at any point carries on with the same one.
 */
import { randomInt } from "node:crypto";
import type { JoinSecretsSettings } from "../../../lib/contracts/keeper-settings";
import type { JoinDocument } from "../../../lib/contracts/secrets";
import { forEvery } from "../../shared/failures";
import { expiry } from "../../shared/finding";
import { type DataObject, type KubeApi, secretData, secretValue } from "../../shared/kube-api";
import type { Chore } from "../chore";
import { SecretWriter } from "../secret-writer";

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
  const writers = new Map(secrets.map((secret) => [secret.name, new SecretWriter(secret)]));
  const expiries: Record<string, string> = {};
  const isYoung = (expiresAt: string): boolean => timeLeft(expiresAt) > lifetime / 2 && timeLeft(expiresAt) <= lifetime;

  async function publish(name: string, writer: SecretWriter, tokens: Token[]): Promise<void> {
    const token = tokens.find((it) => isYoung(it.expiresAt)) ?? (await createToken(api, name, lifetime));
    const { expiresAt } = token;
    const document: JoinDocument = { version: 1, caCertificate: api.connection().ca, token: token.value, expiresAt };
    const value = JSON.stringify(document);
    const published = await writer.read();
    if (published !== value) {
      const known = expiries[name];
      await (known && isYoung(known) ? writer.repair(value) : writer.write(value));
      log(`published a token for "${name}" that ends at ${expiresAt}`);
    }
    expiries[name] = expiresAt;
    report(
      Object.entries(expiries).map(([of, end]) => expiry(of === "nodes" ? "join token" : `join token ${of}`, end, 0)),
    );
  }

  return async () => {
    const tokens = (await api.list<DataObject>(SECRETS, { labelSelector: LABEL })).map(readToken);
    const ended = tokens.filter((it) => !writers.has(it.owner ?? "") || !(timeLeft(it.expiresAt) > 0));
    await forEvery(ended, async ({ objectName, owner }) => {
      await api.delete(`${SECRETS}/${objectName}`);
      log(`deleted ${objectName} of "${owner}"`);
    });
    await forEvery(writers, ([name, writer]) => {
      const own = tokens.filter((it) => it.owner === name);
      return publish(name, writer, own);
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
