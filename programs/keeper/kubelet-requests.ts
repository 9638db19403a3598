/** Judges a kubelet's request for a certificate. Kubernetes' signer checks its form; this checks whose names it has. */
import "reflect-metadata"; // @peculiar/x509 asks for it.
import { isIPv4 } from "node:net";
import type { Instance } from "@aws-sdk/client-ec2";
import { Pkcs10CertificateRequest, SubjectAlternativeNameExtension } from "@peculiar/x509";
import { contains } from "../../lib/contracts/ipv4";
import type { KubeletCertificatesSettings } from "../../lib/contracts/keeper-settings";
import { type Node, isSilent } from "../shared/nodes";

export const CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client-kubelet";
export const SERVING_SIGNER = "kubernetes.io/kubelet-serving";
const NODE_USER = "system:node:";
/** The names under which pods know the API, or any other Service. */
const SERVICE_NAME = /^kubernetes(\.|$)|\.svc(\.|$)/;

export interface RequestSpec {
  readonly signerName: string;
  readonly username: string;
  /** PEM, in base64. */
  readonly request: string;
}

export interface Facts extends KubeletCertificatesSettings {
  readonly nodes: readonly Node[];
  /** The cluster's instance with that id, if EC2 knows one. */
  instance(id: string): Promise<Instance | undefined>;
}

/** With neither field, it is too early to say. */
export interface Judgement {
  readonly approved?: true;
  readonly objection?: string;
}

export async function judgeRequest({ signerName, username, request }: RequestSpec, facts: Facts): Promise<Judgement> {
  const { subjectName, extensions } = new Pkcs10CertificateRequest(atob(request));
  const [user = "", ...moreUsers] = subjectName.getField("CN");
  const name = user.slice(NODE_USER.length);
  const isServing = signerName === SERVING_SIGNER;
  if (!user.startsWith(NODE_USER) || moreUsers.length > 0) return { objection: "it does not name one node" };
  if (isServing && user !== username) return { objection: `it is for ${name}, and ${username} sent it` };
  if (SERVICE_NAME.test(name) || facts.reservedNames.some((it) => it.toLowerCase() === name)) {
    return { objection: `${name} is a name of the control plane or of a Service` };
  }
  const node = facts.nodes.find(({ metadata }) => metadata.name === name);
  if (!isServing && node && !isSilent(node)) return { objection: `${name} is the name of a live node` };
  // EC2 takes a moment to know a new instance.
  const instance = name.startsWith("i-") ? await facts.instance(name) : undefined;
  if (name.startsWith("i-") && !instance) return {};
  if (!isServing) return { approved: true };
  if (!node) return {};

  const asked = extensions.flatMap((it) => (it instanceof SubjectAlternativeNameExtension ? it.names.items : []));
  const own = [name, ...(instance ? namesOf(instance) : unclaimedAddresses(node, facts))];
  const foreign = asked.map(({ value }) => value).filter((value) => !own.includes(value));
  if (asked.length === 0) return { objection: "it has neither a name nor an address" };
  return foreign.length > 0
    ? { objection: `${foreign.join(", ")}: not a name or address of ${name}` }
    : { approved: true };
}

function namesOf(instance: Instance): (string | undefined)[] {
  const { PrivateIpAddress, PrivateDnsName, PublicIpAddress, PublicDnsName, NetworkInterfaces = [] } = instance;
  const more = NetworkInterfaces.flatMap(({ PrivateIpAddresses = [], Ipv6Addresses = [] }) => [
    ...PrivateIpAddresses.map((it) => it.PrivateIpAddress),
    ...Ipv6Addresses.map((it) => it.Ipv6Address),
  ]);
  return [PrivateIpAddress, PrivateDnsName, PublicIpAddress, PublicDnsName, ...more];
}

/** Outside EC2 only the machine says what its addresses are, so it may have any that are nobody else's. */
function unclaimedAddresses(node: Node, { nodes, reservedCidrs }: Facts): string[] {
  const addresses = ({ status }: Node): string[] => (status.addresses ?? []).map(({ address }) => address);
  const taken = nodes.filter((other) => other !== node && !isSilent(other)).flatMap(addresses);
  // In a certificate, an address like ::ffff:10.96.0.1 stands for the IPv4 one.
  const isFree = (address: string): boolean =>
    isIPv4(address)
      ? !reservedCidrs.some((cidr) => contains(cidr, `${address}/32`))
      : /^[23f][0-9a-f]{3}:[0-9a-f:]+$/.test(address);
  return addresses(node).filter((address) => isFree(address) && !taken.includes(address));
}
