/** Options of a pool that cannot work, and what synth says of each. */
import { createHash } from "node:crypto";
import { TerraformVariable } from "cdktf";
import { NodeImage, type NodePoolOptions, VirtualCluster } from "cdktf-virtual-clusters";
import { testStack } from "../support/synth";

type Options = Partial<NodePoolOptions>;

const { stack, host } = testStack();
const cluster = new VirtualCluster(stack, "c", { host, kubernetesVersion: "1.33" });
let count = 0;
const add = (options: Options) => cluster.addNodePool(`p${++count}`, { instanceTypes: ["t3.large"], ...options });

const noise = Array.from({ length: 400 }, (_, i) => createHash("sha256").update(`${i}`).digest("base64")).join("");
const many = Object.fromEntries(Array.from({ length: 45 }, (_, i) => [`label-${i}`, "x"]));
const SUM = "a".repeat(64);
const mirror = "https://mirror.example.org";
const amd64Runc = { amd64: { runc: { "1.4.9": SUM } } };
const checksums = (amd64: object): Options => ({ software: { checksums: { amd64 } } });

test.each<[string | RegExp, Options]>([
  ["instanceTypes is empty", { instanceTypes: [] }],
  ['instanceTypes has "T3 large"', { instanceTypes: ["T3 large"] }],
  ["mixes arm64 (m7g.large) and x86 (t3.large, m5.large)", { instanceTypes: ["t3.large", "m7g.large", "m5.large"] }],
  ["minSize 3 is above maxSize 2", { minSize: 3, maxSize: 2 }],
  ["minSize is 1.5", { minSize: 1.5 }],
  ["Raise it to 3", { instanceTypes: ["t3.small", "t3.large", "t3.xlarge"], maxSize: 2 }],
  ["1.34 is newer than the control plane's 1.33", { kubernetesVersion: "1.34" }],
  ['"node-role.kubernetes.io/gpu", which Kubernetes keeps', { labels: { "node-role.kubernetes.io/gpu": "" } }],
  ['gives "a" the value "x,y=z"', { labels: { a: "x,y=z" } }],
  ['gives "a" the value "${HOME}"', { labels: { a: "${HOME}" } }],
  ['labels has the key "a/b/c"', { labels: { "a/b/c": "" } }],
  ['taints[0].effect is "NO_SCHEDULE"', { taints: [{ key: "a", effect: "NO_SCHEDULE" as any }] }],
  ['taints has "a" twice', { taints: ["x", "y"].map((value) => ({ key: "a", value, effect: "NoSchedule" })) }],
  ["without its dashes", { kubeletFlags: { "--v": "2" } }],
  ["Use labels", { kubeletFlags: { "node-labels": "a=b" } }],
  ["kubeadm cannot pass on", { kubeletFlags: { "root-dir": "/a b" } }],
  ["preJoinCommands is text. Give a list.", { preJoinCommands: "echo hi" as any }],
  ["postJoinCommands[1] has a control character", { postJoinCommands: ["true", "a\0b"] }],
  [/the user data is \d{5} bytes gzipped, and EC2 takes 16384/, { preJoinCommands: [noise] }],
  ["and AWS takes 50", { maxSize: 2, labels: many }],
  ['tags has "aws:owner"', { tags: { "aws:owner": "x" } }],
  ["diskGiB is 4", { diskGiB: 4 }],
  ["joinTimeoutSeconds is 100000. Give a whole number from 1 to 1500", { joinTimeoutSeconds: 100_000 }],
  ['tags gives "note" a value of 257 characters', { tags: { note: "x".repeat(257) } }],
  ['the serial "current"', { image: NodeImage.ubuntu("current") }],
  ['image has the id "ubuntu-24.04"', { image: NodeImage.fromId("ubuntu-24.04") }],
  ["cloudConfig has a control character", { cloudConfig: { write_files: [{ path: "/a", content: "\u0093" }] } }],
  ["software.mirror", { software: { mirror: "mirror.example.org" } }],
  ['software.checksums.amd64.runc["1.4.3"] is "abc"', checksums({ runc: { "1.4.3": "abc" } })],
  ["software.checksums.amd64.kubelet is text.", checksums({ kubelet: SUM })],
  ["amd64.kubelet has no checksum for 1.33.4, which these nodes install", checksums({ kubelet: { "1.33.3": SUM } })],
  ["software.checksums.amd64.kubectl is not a known key", checksums({ kubectl: { "1.33.4": SUM } })],
  ["software.checksums.x86_64 is not a known key", { software: { checksums: { x86_64: {} } as any } }],
  [
    "Copy it from https://dl.k8s.io/release/v1.33.9/bin/linux/amd64/kubeadm.sha256 into software.checksums.amd64.kubeadm",
    { kubernetesVersion: "1.33.9", software: { mirror } },
  ],
  [
    "into software.checksums.arm64.runc",
    { instanceTypes: ["m7g.large"], software: { mirror, runcVersion: "1.4.9", checksums: amd64Runc } },
  ],
  ['software.runcVersion is "v1.4.3". Give a whole release', { software: { runcVersion: "v1.4.3" } }],
  ['software.containerdVersion is "2.3". Give a whole release', { software: { containerdVersion: "2.3" } }],
  ['no subnet tier "dmz"', { subnetTier: "dmz" }],
  ["publicAddress is of no use", { publicAddress: true }],
  ["no public address", { subnetTier: "public", extraInterfaces: [{ securityGroups: [{ securityGroupId: "sg" }] }] }],
  ['nameservers has "dns.example.org"', { nameservers: ["dns.example.org"] }],
  ['searchDomains has "a b"', { searchDomains: ["a b"] }],
])("%s", (message, options) => {
  expect(() => add(options)).toThrow(message);
});

test("containerd 1, from Kubernetes 1.36", () => {
  const software = { containerdVersion: "1.7.28" };
  const newer = new VirtualCluster(stack, "newer", { host, kubernetesVersion: "1.36", nodes: { software } });
  newer.addNodePool("held", { instanceTypes: ["t3.large"], kubernetesVersion: "1.35" });
  expect(() => newer.addNodePool("a", { instanceTypes: ["t3.large"] })).toThrow("Kubernetes 1.36 need 2.0 or later");
});

test("machines with a mirror need the checksums of one architecture", () => {
  const software = { mirror, runcVersion: "1.4.9" };
  cluster.addMachineClass("verified", { software: { ...software, checksums: amd64Runc } });
  expect(() => cluster.addMachineClass("unverified", { software })).toThrow("no checksum for runc.amd64 1.4.9");
});

test("a variable, where synth must know the value, with no placeholder in the message", () => {
  const it = new TerraformVariable(stack, "it", {});
  const cases: Options[] = [
    { instanceTypes: it.listValue },
    { instanceTypes: [it.stringValue] },
    { instanceTypes: ["t3.small", "t3.large"], maxSize: it.numberValue },
    { labels: it.value },
    { labels: { [it.stringValue]: "x" } },
    { taints: it.value },
    { tags: it.value },
    { subnetTier: it.stringValue },
    { kubernetesVersion: it.stringValue as any },
    { nameservers: it.listValue },
    { kubelet: it.value },
    { software: it.value },
    { software: { checksums: it.value } },
    { software: { checksums: { amd64: it.value } } },
    checksums({ kubelet: it.value }),
    { software: { containerdVersion: it.stringValue } },
    { kubeletFlags: { [it.stringValue]: "x" } },
    { nameservers: ["10.0.0.2"], cloudConfig: { runcmd: it.listValue } },
    { nameservers: ["10.0.0.2"], cloudConfig: { write_files: it.value } },
  ];
  for (const options of cases) {
    expect(() => add(options)).toThrow(/^(?!.*Token).* at synth/s);
  }
});
