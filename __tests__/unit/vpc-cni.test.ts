/** The sandbox's stand-in for the VPC CNI's policy controller and agent. */
import { networkPolicy } from "../../lib/vcluster/engine/network-policy";
import { podMaps } from "../../programs/sandbox/aws/vpc-cni/policy-agent";
import { policyRuleset } from "../../programs/sandbox/boot/host/network-policies";

const pod = (namespace: string, name: string, app: string, podIP: string) => ({
  metadata: { name, namespace, labels: { app } },
  spec: { containers: [{ ports: [{ name: "metrics", containerPort: 9090 }] }] },
  status: { phase: "Running", podIP },
});
const PODS = [
  pod("a", "api-0", "api", "10.0.0.1"),
  pod("a", "etcd-0", "etcd", "10.0.0.2"),
  pod("b", "api-0", "api", "10.0.0.3"),
];
const service = (clusterIP: string, selector: Record<string, string>) => ({
  metadata: { name: "service", namespace: "a" },
  spec: { clusterIP, selector, ports: [{ protocol: "TCP", port: 80, targetPort: "metrics" }] },
});
const services = [service("172.20.0.5", { app: "etcd" }), service("172.20.0.6", {}), service("None", { app: "etcd" })];
const namespaces = ["a", "b"].map((name) => ({ metadata: { name, labels: { name } } }));

const maps = (specs: object[], pods = PODS) => {
  const policies = specs.map((spec) => ({ metadata: { name: "policy", namespace: "a" }, spec })) as never;
  return podMaps({ policies, pods, services, namespaces });
};
const egress = (rule: object) => ({ podSelector: {}, policyTypes: ["Egress"], egress: [rule] });
const DNS = { protocol: "UDP", port: 53 };
const HTTPS = { protocol: "TCP", port: 443 };
const CLOSED = { podSelector: { matchLabels: { app: "api" } }, policyTypes: ["Egress"] };

test("policies close only the pods and the sides that they select", () => {
  expect(maps([CLOSED])).toEqual([
    { address: "10.0.0.1", egress: [] },
    { address: "10.0.0.2" },
    { address: "10.0.0.3" },
  ]);
});

test("pods whose names differ only after the last hyphen share their policies", () => {
  expect(maps([CLOSED], [PODS[0], pod("a", "api-backup", "backup", "10.0.0.4")])[1].egress).toEqual([]);
});

test("peers are in the policy's own namespace, unless it names others", () => {
  const others = { matchExpressions: [{ key: "name", operator: "NotIn", values: ["a"] }] };
  const ingress = [
    { from: [{ podSelector: { matchLabels: { app: "api" } } }] },
    { from: [{ namespaceSelector: others }], ports: [{ protocol: "TCP", port: "metrics" }] },
  ];
  expect(maps([{ podSelector: {}, policyTypes: ["Ingress"], ingress }])[1].ingress).toEqual([
    { cidr: "10.0.0.1/32", ports: [{ protocol: "ANY" }] },
    { cidr: "10.0.0.3/32", ports: [{ protocol: "TCP", port: 9090 }] },
  ]);
});

test("a Service is reached, at its own port, only if its selector fits the rule's", () => {
  const rule = { to: [{ podSelector: { matchLabels: { app: "etcd" } } }], ports: [{ protocol: "TCP", port: 9090 }] };
  expect(maps([egress(rule)])[0].egress).toEqual([
    { cidr: "10.0.0.2/32", ports: [{ protocol: "TCP", port: 9090 }] },
    { cidr: "172.20.0.5/32", ports: [{ protocol: "TCP", port: 80 }] },
  ]);
});

test("a plain range inherits what a wider one allows", () => {
  const plain = egress({ to: [{ ipBlock: { cidr: "8.0.0.0/7" } }], ports: [HTTPS] });
  expect(maps([plain, egress({ ports: [DNS] })])[0].egress).toEqual([
    { cidr: "8.0.0.0/7", ports: [HTTPS, DNS] },
    { cidr: "0.0.0.0/0", ports: [DNS] },
  ]);
});

test("one policy's exception denies what another allows, also in the rules of a node", () => {
  const holed = egress({ to: [{ ipBlock: { cidr: "0.0.0.0/0", except: ["172.16.0.0/12"] } }], ports: [HTTPS] });
  const [api] = maps([egress({ ports: [DNS] }), holed]);
  expect(api.egress).toEqual([
    { cidr: "172.16.0.0/12", ports: [] },
    { cidr: "0.0.0.0/0", ports: [HTTPS, DNS] },
  ]);
  expect(policyRuleset([api]).match(/^ct original.*/gm)).toEqual([
    "ct original ip daddr 172.16.0.0/12 drop",
    "ct original ip daddr 0.0.0.0/0 meta l4proto tcp ct original proto-dst 443 return",
    "ct original ip daddr 0.0.0.0/0 meta l4proto udp ct original proto-dst 53 return",
    "ct original ip daddr 0.0.0.0/0 drop",
  ]);
});

test("an exception in the chart's own policy leaves vCluster its DNS and the host's API", () => {
  const rule = { to: [{ ipBlock: { cidr: "0.0.0.0/0", except: ["172.16.0.0/12"] } }] };
  const ours = networkPolicy("demo", "platform", { policies: { networkPolicy: { controlPlane: { egress: [rule] } } } });
  const stored = JSON.parse(JSON.stringify({ ...ours, podSelector: {} }), (key, it) =>
    key === "port" ? Number(it) : it,
  );
  expect(maps([stored, egress(rule)])[0].egress![0]).toEqual({
    cidr: "172.16.0.0/12",
    ports: [HTTPS, { protocol: "TCP", port: 6443 }, DNS, { protocol: "TCP", port: 53 }],
  });
});
