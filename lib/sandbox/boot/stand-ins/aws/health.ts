import { X509Certificate, generateKeyPairSync, sign } from "node:crypto";
import { type RequestListener, createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";

/** Answers one path, at an address such as `:8085`. */
export function serveOk(address: string, path: string): void {
  createServer(only(path)).listen(Number(address.slice(1)));
}

/** Answers `/healthz` under a certificate of its own making, as Kubernetes' controllers do. Probes check none. */
export function serveOverTls(port: number): void {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const hex = (bytes: string): Buffer => Buffer.from(bytes, "hex");
  const ed25519 = sequence(hex("06032b6570"));
  const name = sequence(der(0x31, sequence(hex("0603550403"), der(0x0c, Buffer.from("localhost")))));
  const validity = sequence(...["250101000000Z", "491231000000Z"].map((time) => der(0x17, Buffer.from(time))));
  const body = sequence(
    hex("020101"),
    ed25519,
    name,
    validity,
    name,
    publicKey.export({ type: "spki", format: "der" }),
  );
  const certificate = new X509Certificate(sequence(body, ed25519, der(0x03, hex("00"), sign(null, body, privateKey))));
  const key = privateKey.export({ type: "pkcs8", format: "pem" });
  createTlsServer({ cert: certificate.toString(), key }, only("/healthz")).listen(port);
}

function only(path: string): RequestListener {
  return ({ url }, response) => response.writeHead(url === path ? 200 : 404).end();
}

function sequence(...items: Buffer[]): Buffer {
  return der(0x30, ...items);
}

/** An element of up to 255 bytes. */
function der(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  return Buffer.concat([Buffer.from([tag, ...(content.length < 0x80 ? [] : [0x81]), content.length]), content]);
}
