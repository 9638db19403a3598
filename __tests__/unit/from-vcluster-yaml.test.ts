import { ControlPlane, Network, NodeProvider, VirtualCluster, type VirtualClusterProps } from "cdktf-virtual-clusters";
import { resource, synth, testStack } from "../support/synth";
import { privately, valuesOf, vclusterYaml } from "../support/vcluster";

type Props = Partial<VirtualClusterProps>;

function fromFile(content: string, props: Props = {}) {
  const { stack, host } = testStack();
  return {
    stack,
    cluster: VirtualCluster.fromVClusterYaml(stack, "demo", { host, path: vclusterYaml(privately(content)), ...props }),
  };
}

const inPool = (lines: string) =>
  `privateNodes:\n  autoNodes:\n    - provider: aws-ec2\n      dynamic:\n        - name: a\n          ${lines}`;

describe("fromVClusterYaml", () => {
  const nested = { controlPlane: ControlPlane.nested() };
  const internal =
    "controlPlane:\n  service:\n    annotations:\n      service.beta.kubernetes.io/aws-load-balancer-scheme: internal";

  test("joins the file's settings with the props, and the options' values go over the file's", () => {
    const controlPlane = ControlPlane.vcluster({ values: { logging: { encoding: "json" } } });
    const made = fromFile(`${internal}\nlogging: { encoding: console }\ntelemetry: { enabled: false }`, {
      controlPlane,
      endpoint: { tags: { team: "search" } },
    });
    expect(resource(synth(made.stack), "aws_lb")).toMatchObject({ internal: true, tags: { team: "search" } });
    expect(valuesOf(made)).toContain('"logging":{"encoding":"json"},"telemetry":{"enabled":false}');
  });

  test("makes the network and the add-ons that the quickstart's properties ask for", () => {
    const properties =
      "{ vcluster.com/vpc-cidr: 10.10.0.0/16, vcluster.com/csi-enabled: false, vcluster.com/ccm-enabled: false }";
    const { cluster } = fromFile(`privateNodes: { autoNodes: [{ provider: aws-ec2, properties: ${properties} }] }`);
    expect([cluster.network.cidr, cluster.addons.ebsCsi, cluster.addons.cloudController]).toEqual([
      "10.10.0.0/16",
      undefined,
      undefined,
    ]);
  });

  test("an option of an add-on does not turn it on again", () => {
    const file = "privateNodes: { autoNodes: [{ properties: { vcluster.com/ccm-lb-enabled: false } }] }";
    expect(fromFile(file, { cloudController: false }).cluster.addons.cloudController).toBeUndefined();
    expect(fromFile(file, { cloudController: true }).cluster.addons.cloudController).toBeDefined();
  });

  test("runs nodes in the provider's region, unless the cluster or its file names one", () => {
    const region = (file: string, props: Props = {}) => {
      const { stack, host } = testStack();
      const autoNodes = { provider: new NodeProvider(stack, "ec2", { host, region: "us-west-2" }) };
      return VirtualCluster.fromVClusterYaml(stack, "demo", {
        host,
        autoNodes,
        path: vclusterYaml(privately(file)),
        ...props,
      }).network.region;
    };
    expect(region(inPool(""))).toBe("us-west-2");
    expect(region(inPool(""), { region: "eu-west-1" })).toBe("eu-west-1");
    expect(region(inPool("requirements: [{ property: region, value: eu-west-2 }]"))).toBe("eu-west-2");
  });

  test.each<[string, Props, RegExp]>([
    [
      "privateNodes: { autoNodes: [{ properties: { vcluster.com/csi-enabled: true } }] }",
      { ebsCsi: false },
      /makes ebsCsi true/,
    ],
    [
      internal,
      { endpoint: { internal: false } },
      /yaml:4: .* makes endpoint.internal true, but the props make it false/,
    ],
    ["networking:\n  podCIDR: 10.0.0.0/16", {}, /overlaps podCidr[^]*podCidr comes from \S+yaml:2: networking.podCIDR/],
    ["pro: true\nintegrations:\n  istio: { enabled: true }", {}, /yaml:3: integrations.istio.enabled is set/],
    [
      inPool(
        "nodeTypeSelector:\n            - { property: region, value: us-east-2 }\n            - { property: instance-type, operator: Is, value: a }",
      ),
      {},
      /yaml:8: privateNodes.autoNodes\[0].dynamic\[0].nodeTypeSelector\[1].operator is "Is"/,
    ],
    [inPool("nodeLabels: { a: b c }"), {}, /yaml:6: \S+nodeLabels gives "a"/],
    [
      `${inPool("")}\n  joinNode: { nodeRegistration: { taints: [{ effect: NoSchedule }] } }`,
      nested,
      /yaml:7: \S+taints\[0].key is missing/,
    ],
    [inPool("weight: 5"), nested, /yaml:6: \S+weight needs vCluster's Karpenter/],
    [
      inPool("requirements: [{ property: instance-type, values: [t3.large, t4g.large] }]"),
      nested,
      /yaml:6: .* mixes arm64 and x86/,
    ],
  ])("names the line of %j", (content, props, message) => expect(() => fromFile(content, props)).toThrow(message));
});

const preconditions = ({ stack }): string =>
  JSON.stringify(resource(synth(stack), "kubernetes_namespace_v1").lifecycle.precondition);

describe("the endpoint is where the file's Service would be", () => {
  const service = (spec: object, annotations: Record<string, string> = {}) => {
    const named = Object.entries(annotations).map(([key, it]) => [
      `service.beta.kubernetes.io/aws-load-balancer-${key}`,
      it,
    ]);
    return `controlPlane: ${JSON.stringify({ service: { spec, annotations: Object.fromEntries(named) } })}`;
  };
  const balancer = { type: "LoadBalancer" };
  const TYPE = "type: LoadBalancer under controlPlane.service.spec";
  const SCHEME = "aws-load-balancer-scheme: internet-facing under controlPlane.service.annotations";

  test.each([
    ["telemetry: { enabled: false }", TYPE],
    [service({}), TYPE],
    [service({ type: "" }), TYPE],
    [service({ loadBalancerSourceRanges: ["10.0.0.0/8"] }), TYPE],
    [service({}, { type: "external" }), `${TYPE} and service.beta.kubernetes.io/${SCHEME}`],
    [service(balancer, { type: "external" }), SCHEME],
    [service(balancer, { type: "nlb-ip" }), SCHEME],
    [service(balancer, { "nlb-target-type": "ip" }), SCHEME],
    [service({ ...balancer, loadBalancerClass: "service.k8s.aws/nlb" }), SCHEME],
    [service({ ...balancer, loadBalancerClass: "eks.amazonaws.com/nlb" }), SCHEME],
  ])("internal, with a guard for a cluster that was public: %s", (content, line) => {
    const made = fromFile(content);
    expect(resource(synth(made.stack), "aws_lb").internal).toBe(true);
    expect(preconditions(made)).toContain(`${line} in vcluster.yaml`);
  });

  test.each([
    [service(balancer), false],
    [service(balancer, { type: "nlb" }), false],
    [service(balancer, { type: "external", scheme: "internet-facing" }), false],
    [service(balancer, { type: "external", internal: "false" }), false],
    [service(balancer, { type: "external", scheme: "internal" }), true],
    [service({ type: "ClusterIP" }), true],
  ])("as it says: %s", (content, internal) => {
    const made = fromFile(content);
    expect(resource(synth(made.stack), "aws_lb").internal).toBe(internal);
    expect(preconditions(made)).not.toContain("To keep the API on the internet");
  });

  test.each([true, false])("or where the props put it, if the file is silent: internal %s", (internal) => {
    const made = fromFile("pro: true", { endpoint: { internal } });
    expect(resource(synth(made.stack), "aws_lb").internal).toBe(internal);
    expect(preconditions(made)).not.toContain("names no endpoint.internal");
  });
});

describe("a file's region and range, beside a Network that is given", () => {
  const beside = (properties: string, region?: string) => {
    const { stack, host } = testStack();
    const path = vclusterYaml(privately(`privateNodes: { autoNodes: [{ properties: { ${properties} } }] }`));
    VirtualCluster.fromVClusterYaml(stack, "demo", { host, path, network: new Network(stack, "shared", { region }) });
    return { stack };
  };

  test("are taken if they are the network's", () => {
    const made = beside("region: eu-west-1, vcluster.com/vpc-cidr: 10.0.0.0/16", "eu-west-1");
    expect(resource(synth(made.stack), "aws_vpc").region).toBe("eu-west-1");
  });

  test("are left to the plan where the network has the provider's region", () => {
    expect(preconditions(beside("region: eu-west-1"))).toMatch(
      /data.aws_region.[\w-]+.region == \W+eu-west-1.*Give the Network that region, or remove it from the file/,
    );
  });

  test("are refused with the way out if they differ", () => {
    expect(() => beside("region: eu-west-1", "us-east-2")).toThrow(
      'makes network.region "eu-west-1", but the props make it "us-east-2". Give the Network that region, or remove',
    );
    expect(() => beside("vcluster.com/vpc-cidr: 10.9.0.0/16")).toThrow("Give the Network that cidr, or remove");
  });
});
