/** An API server with the deployed sign-in flags, which the deployed keeper fills. */
import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type Server } from "node:https";
import { join } from "node:path";
import { freePort, run } from "../../../programs/sandbox/processes";
import { putSecret, startVirtualApi, type VirtualApi } from "../../support/keeper";
import { runPod } from "../../support/pods";
import { PROVIDER, keeperFiles, out, podOf, sandbox } from "./platform";

const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
export let virtual: VirtualApi;
let provider: Server;
let providerUrl: string;

/** Runs it for the tests of a group. */
export function useApiServer() {
  beforeAll(async () => {
    virtual = await startVirtualApi(sandbox, await startProvider());
    const { name } = out.payments;
    const { packed, settings } = await keeperFiles("payments");
    // Neither etcd nor the endpoint is there to be asked.
    const chores = { ...settings.chores, etcdMembers: undefined, etcdSpace: undefined, deadNodes: undefined };
    const local = JSON.stringify({ ...settings, chores, admin: { ...settings.admin, server: virtual.server } });
    const secrets = {
      settings: { ...packed, "settings.json": local },
      admin: await virtual.credentials("system:masters"),
    };
    const pod = await podOf(name, "keeper");
    for (const [volume, values] of Object.entries(secrets)) {
      await putSecret(sandbox, name, `local-${volume}`, values);
      pod.volumes.find((it) => it.name === volume).secret = { secretName: `local-${volume}` };
    }
    const keeper = await runPod(sandbox, name, pod);
    await keeper.ready().finally(keeper.stop);
  });
  afterAll(() => Promise.all([virtual?.stop(), provider?.close()]));
}

/** A sign-in provider on loopback, and the deployed flags with its URL and certificate. */
async function startProvider() {
  const folder = sandbox.folder();
  const subject = ["-subj", "/CN=provider", "-addext", "subjectAltName=IP:127.0.0.1"];
  await run(
    ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key", "-out", "cert", ...subject],
    { cwd: folder },
  );
  const [key, cert] = ["key", "cert"].map((file) => readFileSync(join(folder, file)));
  const port = await freePort();
  providerUrl = `https://127.0.0.1:${port}`;
  const document = {
    issuer: providerUrl,
    jwks_uri: `${providerUrl}/keys`,
    keys: [publicKey.export({ format: "jwk" })],
  };
  provider = createServer({ key, cert }, (_, response) => response.end(JSON.stringify(document)));
  await once(provider.listen(port, "127.0.0.1"), "listening");
  const { command } = (await podOf(out.payments.name, "api-server")).containers[0];
  const flags = command.filter((it) => it.startsWith("--oidc-")).map((it) => it.replace(PROVIDER, providerUrl));
  return [...flags, `--oidc-ca-file=${join(folder, "cert")}`];
}

/** A token of that provider's. */
export function idToken(claims: object) {
  const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const usual = {
    iss: providerUrl,
    aud: "kubectl",
    sub: "ada",
    tenant: "a,b=c",
    exp: Math.floor(Date.now() / 1000) + 600,
  };
  const content = `${encode({ alg: "RS256" })}.${encode({ ...usual, ...claims })}`;
  return `${content}.${sign("sha256", Buffer.from(content), privateKey).toString("base64url")}`;
}

export const tokenFor = async (account: string) =>
  (await virtual.api.create<any>(`/api/v1/namespaces/kube-system/serviceaccounts/${account}/token`, { spec: {} }))
    .status.token;

export const may = async (token: string, resourceAttributes: object) =>
  (
    await virtual
      .as(token)
      .create<any>("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", { spec: { resourceAttributes } })
  ).status.allowed;
