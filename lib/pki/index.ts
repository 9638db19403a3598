export { Certificates } from "./certificates";
export type { Authority, CertificateRequest, IPki } from "./types";
