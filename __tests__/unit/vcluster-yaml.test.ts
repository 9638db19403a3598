import { execFileSync } from "node:child_process";
import { packagePath } from "../../lib/contracts/package-path";
import { privately, read as readWhole, readPath, samplePath, vclusterYaml } from "../support/vcluster";

const read = (part: string, hasChart = true) => readWhole(privately(part), hasChart);
function refusalOf(content: string, hasChart = true) {
  try {
    readWhole(content, hasChart);
    return "The file was taken.";
  } catch (error) {
    return (error as Error).message;
  }
}
const service = (lines: string) => `controlPlane:\n  service:\n    ${lines}`;
const annotation = (name: string, value: string) =>
  service(`annotations:\n      service.beta.kubernetes.io/aws-load-balancer-${name}: ${value}`);
const provider = (lines: string) => `privateNodes:\n  autoNodes:\n    - provider: aws-ec2\n      ${lines}`;

describe("the samples", () => {
  const t3 = [{ property: "instance-type", operator: "In", values: ["t3.medium", "t3.large", "t3.xlarge"] }];

  test("in the older form, with a provider in each pool", () => {
    expect(readPath(samplePath("minimal"))).toMatchObject({ pools: { workers: { requirements: t3 } } });
    expect(readPath(samplePath("minimal")).settings).toEqual({});
    const { settings, pools } = readPath(samplePath("nlb"));
    expect(settings).toEqual({ "endpoint.internal": false });
    expect(pools).toEqual({ workers: { requirements: t3, limits: { cpu: "100", memory: "200Gi" } } });
  });

  test("in today's form", () => {
    const { settings, pools } = readPath(samplePath("current"));
    expect(settings).toEqual({ "endpoint.internal": true, podCidr: "10.64.0.0/16", serviceCidr: "10.128.0.0/16" });
    expect(pools).toEqual({
      system: { quantity: 2, requirements: [{ property: "instance-type", value: "m6i.large" }] },
      reports: {
        requirements: [{ property: "instance-type", operator: "In", values: ["m7g.large", "m7g.xlarge"] }],
        labels: { team: "finance" },
        taints: [{ key: "reports", value: "true", effect: "NoSchedule" }],
        limits: { cpu: "64", memory: "256Gi" },
      },
    });
  });
});

describe("the load balancer", () => {
  test.each([
    [annotation("internal", "true"), { "endpoint.internal": true }],
    [service("spec: { type: ClusterIP }"), { "endpoint.internal": true }],
    [annotation("additional-resource-tags", "team=a b, cost=4=2"), { "endpoint.tags": { team: "a b", cost: "4=2" } }],
    [
      service("spec: { loadBalancerSourceRanges: [192.0.2.0/24, 198.51.100.7/32] }"),
      { "endpoint.allowedCidrs": ["192.0.2.0/24", "198.51.100.7/32"] },
    ],
  ])("takes %s", (content, settings) => expect(read(content).settings).toEqual(settings));

  test("refuses a public scheme on a Service that asks for no load balancer", () => {
    expect(() => read(annotation("scheme", "internet-facing"))).toThrow(
      /yaml:4: \S+scheme"] asks for the internet, but .* Write type: LoadBalancer under controlPlane.service.spec/,
    );
  });

  test("leaves other annotations on the Service", () => {
    const annotations = { "example.org/owner": "search" };
    expect(read(service(`annotations: ${JSON.stringify(annotations)}`)).values).toEqual({
      controlPlane: { service: { annotations } },
      privateNodes: {},
    });
  });
});

test("the quickstart's properties, and a region in either form, become the cluster's settings", () => {
  const properties =
    "{ region: eu-west-1, vcluster.com/vpc-cidr: 10.10.0.0/16, vcluster.com/csi-enabled: false, vcluster.com/ccm-lb-enabled: false }";
  const { settings, pools } = read(
    provider(
      `properties: ${properties}\n      dynamic: [{ name: a, requirements: [{ property: region, value: eu-west-1 }] }]`,
    ),
  );
  expect(pools.a.requirements).toEqual([]);
  expect(settings).toEqual({
    region: "eu-west-1",
    "network.cidr": "10.10.0.0/16",
    ebsCsi: false,
    "cloudController.loadBalancers": false,
  });
});

describe("a problem is reported with file, line and fix", () => {
  test.each([
    ["privateNodes:\n  enabled: maybe", ':2: privateNodes.enabled is "maybe". Write true or false.'],
    [
      "privateNodes:\nautoNodes: []",
      ":2: autoNodes is not a known key. It belongs under privateNodes: check its indentation.",
    ],
    ["external:\n  platform: {}", ':1: external was removed in vCluster 0.32. Its settings are now under "platform"'],
    [
      "privateNode: &p { enabled: true }\nglobal: *p",
      ':1: privateNode is not a known key. Did you mean "privateNodes"?',
    ],
    ["networking: {}\nnetworking: {}", ":2: networking is also set at "],
    ["networking:\n\tpodCIDR: x", ':2: "\\tpodCIDR: x" is not valid YAML. Tabs are not allowed'],
    ["networking:\n  podCIDR: {{ .Values.cidr }}", ":2: networking.podCIDR is a map. Write text."],
    ["networking:\n  podCIDR: !Ref Range", "is not valid YAML. Unresolved tag: !Ref"],
    ["networking:\n  podCIDR: *range", ":2: *range refers to no anchor above it."],
    ["pro: true\n---\npro: false", ":2: a second document starts here."],
    ["networking:\n  podCIDR:\u00a0x", ':1: networking is "podCIDR:<no-break space>x".'],
    ["- a", ":1: is a list. Write keys with values"],
    ["# nothing", ": is empty."],
    [
      "controlPlane: { distro: { k8s: { version: v1.29.1 } } }",
      ':1: controlPlane.distro.k8s.version is "v1.29.1". Write a release of one of 1.33, 1.34',
    ],
    [provider("static:\n        - name: a"), ":5: privateNodes.autoNodes[0].static[0].quantity is missing."],
    [provider("static:\n        - { name: a, quantity: 1.5 }"), 'quantity is "1.5". Write a whole number.'],
    [
      provider("properties: { regoin: eu-west-1 }"),
      ':4: privateNodes.autoNodes[0].properties.regoin is not a property of EC2 nodes. Did you mean "region"?',
    ],
    [
      provider("properties: { region: eu-west-1 }\n    - properties: { region: us-east-2 }"),
      ":5: privateNodes.autoNodes[1].properties.region contradicts ",
    ],
    [provider("").replace("aws-ec2", "gcp-compute"), ':3: privateNodes.autoNodes[0].provider is "gcp-compute"'],
    [annotation("scheme", "interal"), 'is "interal". Did you mean "internal"?'],
    [annotation("shceme", "internal"), 'Did you mean "service.beta.kubernetes.io/aws-load-balancer-scheme"?'],
    [annotation("nlb-target-type", "instance"), 'is "instance", which the endpoint cannot be. Use one of ip.'],
    [annotation("ssl-cert", "arn"), "is not a setting that the cluster's load balancer takes."],
    [
      service("spec:\n      tpye: LoadBalancer"),
      ':4: controlPlane.service.spec.tpye is not a setting that the cluster\'s load balancer takes. Did you mean "type"?',
    ],
    [service("spec: { loadBalancerSourceRanges: [10.0.0.1] }"), '"10.0.0.1" is not an IPv4 range.'],
  ])("%j", (content, message) => {
    const whole = /^(privateNodes:\n(  enabled|auto)|-|#)/.test(content) ? content : privately(content);
    expect(() => readWhole(whole)).toThrow(message.startsWith(":") ? `vcluster.yaml${message}` : message);
  });

  test("all at once", () => {
    expect(() => read("pro: 3\nloging: {}")).toThrow(/:1: pro is "3".*\n.*:2: loging is not a known key/);
  });

  test("as is a file that is missing, or not text", () => {
    expect(() => readPath("no-such.yaml")).toThrow("no-such.yaml: cannot be read (ENOENT)");
    expect(() => readWhole(Buffer.from("# caf\xe9", "latin1"))).toThrow("is not UTF-8 text");
  });
});

describe.each([
  ["with", true],
  ["without", false],
])("a file for shared nodes, %s the chart", (_, hasChart) => {
  test.each([
    "telemetry: { enabled: false }",
    "privateNodes:",
    "privateNodes: { enabled: false }",
    provider("static: [{ name: a, quantity: 1 }]"),
    "sync: { toHost: { ingresses: { enabled: true } } }\nintegrations: { istio: { enabled: true } }",
    service("spec: { type: NodePort }"),
  ])("is refused in one message: %j", (content) => {
    expect(refusalOf(content, hasChart)).toMatch(/^.*privateNodes.enabled is .* shared nodes.*enabled: true.*pools.*$/);
  });

  test("is told so beside a misspelt key, unless that key is the cause", () => {
    expect(refusalOf("telemetri: { enabled: false }", hasChart)).toMatch(/"telemetry"\?\n.*shared nodes/);
    for (const content of ["privateNode: { enabled: true }", "privateNodes: { enabld: true }"]) {
      expect(refusalOf(content, hasChart)).toMatch(/^.*Did you mean "\w+"\?$/);
    }
  });
});

describe("a file for an earlier vCluster", () => {
  test.each([
    "syncer:\n  extraArgs: [--tls-san=a]\nservice:\n  type: LoadBalancer",
    "vcluster:\n  image: rancher/k3s:v1.27.3-k3s1",
    "service:\n  type: LoadBalancer\ningress:\n  enabled: true",
    "sync:\n  ingresses:\n    enabled: true",
    "telemetry:\n  disabled: true",
    privately("isolation:\n  enabled: true"),
  ])("is known as one from before 0.20, in one message: %j", (content) => {
    expect(refusalOf(content)).toMatch(/^.*yaml:\d: \S+ is from before vCluster 0.20.*vcluster convert config.*$/);
  });

  test("is not taken for one if a key has only lost its indentation", () => {
    expect(() => read("controlPlane:\nservice: {}")).toThrow("It belongs under controlPlane: check its indentation.");
  });

  test.each([
    ["controlPlane: { distro: { k3s: { enabled: true } } }", /k3s .*0.33.* only upstream Kubernetes. Remove it/],
    ["controlPlane: { distro: { k0s: { enabled: true } } }", /k0s .*0.26.* only upstream Kubernetes. Remove it/],
    ["controlPlane: { distro: { k8s: { apiServer: { image: { tag: v1 } } } } }", /0.25.*distro.k8s.image/],
    ["experimental: { multiNamespaceMode: { enabled: true } }", /0.26.*shared nodes/],
    ["sleepMode: { enabled: true }", /0.32.*shared nodes/],
    ["policies: { networkPolicy: { outgoingConnections: {} } }", /0.31.*controlPlane.egress/],
    ["privateNodes: { kubelet: { cgroupDriver: systemd } }", /0.27.*privateNodes.kubelet.config/],
  ])("is told which release dropped a key, and what to do: %s", (content, message) => {
    expect(refusalOf(privately(content))).toMatch(message);
    expect(refusalOf(privately(content))).not.toMatch(/Did you mean|indentation/);
  });
});

describe("for an engine with no chart", () => {
  test("what it can do is taken over, and what it does anyway is accepted", () => {
    const { settings, nodeOptions } = read(
      `${provider("dynamic: [{ name: a }]")}
  kubelet: { config: { maxPods: 50 } }
  joinNode: { preJoinCommands: [echo hi] }
telemetry: { enabled: false }
controlPlane:
  backingStore: { etcd: { embedded: { enabled: true } } }
  statefulSet: { highAvailability: { replicas: 3 } }
  distro: { k8s: { version: v1.33.4 } }`,
      false,
    );
    expect(settings).toEqual({ highAvailability: true, kubernetesVersion: "1.33.4" });
    expect(nodeOptions).toEqual({ kubelet: { maxPods: 50 }, preJoinCommands: ["echo hi"] });
  });

  test.each([
    "privateNodes: { vpn: { enabled: true } }",
    "deploy: { kubeProxy: { enabled: false } }",
    "privateNodes: { joinNode: { preJoinCommands: [no pool runs this] } }",
  ])("the rest is refused: %s", (content) => {
    expect(() => read(content, false)).toThrow(/yaml:1: \S+ is a setting that only vCluster has/);
  });
});

test("the package loads the YAML parser only when a file is read", () => {
  const script = `
    const { HostCluster, VirtualCluster } = require("cdktf-virtual-clusters");
    const loaded = () => Object.keys(require.cache).some((it) => /node_modules.yaml.dist/.test(it));
    console.log(loaded());
    try {
      VirtualCluster.fromVClusterYaml({ node: {} }, "demo", { host: Object.create(HostCluster.prototype), path: process.argv[1] });
    } catch (error) {
      console.log(loaded(), error.name);
    }`;
  const options = { cwd: packagePath("."), encoding: "utf8" } as const;
  expect(execFileSync(process.execPath, ["-e", script, vclusterYaml("pro: 3")], options)).toBe(
    "false\ntrue ConfigError\n",
  );
});
