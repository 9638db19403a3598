// Plays kubelet-csr-approver, which approves a kubelet's request for a serving certificate if it is for itself.
import { Pkcs10CertificateRequest, SubjectAlternativeNameExtension } from "@peculiar/x509";
import type { KubeObject } from "../../host/client";
import { connectToApi } from "./connection";
import { healthy, serveProbes } from "./health";
import { logError, program } from "./program";

const REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
const NODE_USER = "system:node:";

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
    const { subjectName, extensions } = new Pkcs10CertificateRequest(atob(request));
    const names = extensions.find((it) => it instanceof SubjectAlternativeNameExtension)?.names.items ?? [];
    const dnsNames = names.filter(({ type }) => type === "dns").map(({ value }) => value);
    const isOwn = (name: string): boolean => name.startsWith(username.slice(NODE_USER.length));
    if (!username.startsWith(NODE_USER)) return "It is not from a node.";
    if (subjectName.getField("CN")[0] !== username) return "Its common name is not its sender's.";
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
  await serveProbes(":8081", { "/healthz": healthy, "/readyz": healthy });
});
