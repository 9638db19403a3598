// Plays kubelet-csr-approver, which approves a kubelet's request for a serving certificate if it is for itself.
import type { KubeObject } from "../../host/client";
import { connectToApi } from "./connection";
import { logError, program, serveHealth } from "./program";

const REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
const NODE_USER = "system:node:";

/** In DER: the identifiers of a common name and of the alternative names, and the tag of a DNS name among those. */
const COMMON_NAME = Buffer.from("0603550403", "hex");
const ALTERNATIVE_NAMES = Buffer.from("0603551d11", "hex");
const DNS_NAME = 0x82;

interface Request extends KubeObject {
  readonly spec: { readonly signerName: string; readonly username: string; readonly request: string };
  readonly status: { readonly conditions?: readonly object[] };
}

const FLAGS = {
  kubeconfig: "",
  "provider-regex": ".*",
  "bypass-dns-resolution": false,
  "bypass-hostname-check": false,
  "allowed-dns-names": "1",
};

program(FLAGS, async (flags) => {
  if (!flags["bypass-dns-resolution"]) throw new Error("Only --bypass-dns-resolution is played.");
  const api = connectToApi(flags.kubeconfig);

  function objection({ spec: { username, request } }: Request): string | undefined {
    const der = Buffer.from(atob(request).replace(/-----.*-----/g, ""), "base64");
    const names = elements(elements(valueAfter(der, ALTERNATIVE_NAMES))[0]?.value);
    const dnsNames = names.filter(({ tag }) => tag === DNS_NAME).map(({ value }) => value.toString());
    const isOwn = (name: string): boolean => name.startsWith(username.slice(NODE_USER.length));
    if (!username.startsWith(NODE_USER)) return "It is not from a node.";
    if (valueAfter(der, COMMON_NAME)?.toString() !== username) return "Its common name is not its sender's.";
    if (names.length === 0) return "It has neither a DNS name nor an address.";
    if (dnsNames.length > Number(flags["allowed-dns-names"])) return "It has too many DNS names.";
    if (!flags["bypass-hostname-check"] && !dnsNames.every(isOwn)) return "A DNS name is not the node's.";
    if (!dnsNames.every((name) => new RegExp(flags["provider-regex"]).test(name))) return "A DNS name is not allowed.";
    return undefined;
  }

  api.watch<Request>(REQUESTS, new AbortController().signal, (request, deleted) => {
    const { metadata, spec, status } = request;
    if (deleted || spec.signerName !== "kubernetes.io/kubelet-serving" || status.conditions) return;
    const message = objection(request);
    const type = message ? "Denied" : "Approved";
    const conditions = [{ type, status: "True", reason: "StandIn", message }];
    api
      .call("PUT", `${REQUESTS}/${metadata.name}/approval`, { ...request, status: { conditions } })
      .then(() => console.log(`${type} ${metadata.name} of ${spec.username}. ${message ?? ""}`), logError);
  });
  await serveHealth("", "8081");
});

/** The content of the element that follows an object identifier. */
function valueAfter(der: Buffer, identifier: Buffer): Buffer | undefined {
  const at = der.indexOf(identifier);
  return at < 0 ? undefined : elements(der.subarray(at + identifier.length), 1)[0]?.value;
}

function elements(der: Buffer = Buffer.alloc(0), limit = Infinity): { tag: number; value: Buffer }[] {
  if (der.length === 0 || limit === 0) return [];
  const lengthBytes = Math.max(der.readUInt8(1) - 0x80, 0);
  const start = 2 + lengthBytes;
  const end = start + (lengthBytes > 0 ? der.readUIntBE(2, lengthBytes) : der.readUInt8(1));
  return [{ tag: der.readUInt8(0), value: der.subarray(start, end) }, ...elements(der.subarray(end), limit - 1)];
}
