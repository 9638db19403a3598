import { TerraformStack, TerraformVariable } from "cdktf";
import {
  Certificates,
  ControlPlane,
  HostCluster,
  Network,
  Role,
  VirtualCluster,
  type VirtualClusterProps,
} from "cdktf-virtual-clusters";
import { planCluster } from "../../lib/cluster/plan";
import { resource, resources, synth, testStack } from "../support/synth";

type Props = Partial<VirtualClusterProps>;

function cluster(props: Props | ((stack: TerraformStack) => Props) = {}) {
  const { stack, host } = testStack();
  const made = new VirtualCluster(stack, "payments", { host, ...(typeof props === "function" ? props(stack) : props) });
  made.addNodePool("general", { instanceTypes: ["t3.large"], minSize: 1, maxSize: 2 });
  return synth(stack);
}

const variable = (stack, id = "value") => new TerraformVariable(stack, id, {});
const imported = (stack, more = {}) =>
  Network.fromAttributes(stack, "vpc", {
    vpcId: "vpc-1",
    cidr: "10.9.0.0/16",
    subnetIds: { private: ["subnet-1"] },
    ...more,
  });
const plain = cluster();

describe("what is refused", () => {
  test.each<[Props, string]>([
    [
      { podCidr: "10.0.128.0/17" },
      'test/payments: the network\'s cidr "10.0.0.0/16" overlaps podCidr "10.0.128.0/17".',
    ],
    [{ podCidr: "10.100.0.0/16" }, 'podCidr "10.100.0.0/16" overlaps serviceCidr "10.96.0.0/12".'],
    [{ serviceCidr: "198.18.0.0/16" }, "overlaps the address at which nodes forward to the API"],
    [{ serviceCidr: "10.64.0.0/10" }, "Use a range from /12 to /27."],
    [{ kubernetesVersion: "1.30" as any }, 'kubernetesVersion is "1.30". Give one of 1.33, 1.34'],
    [{ cni: "calico" as any }, 'cni is "calico"'],
    [{ host: undefined }, "host is missing."],
    [
      { endpoint: { allowedCidrs: ["192.0.2.7"] } },
      'test/payments/endpoint: allowedCidrs "192.0.2.7" is not an IPv4 range.',
    ],
    [{ endpoint: { domain: { zoneId: "Z1", name: "API.example.org." } } }, "is not a DNS name"],
    [
      { images: { mirror: "https://registry.example.org" } },
      'images.mirror "https://registry.example.org" has a scheme',
    ],
    [{ images: { mirror: "" } }, "images.mirror is empty."],
    [{ images: { overrides: { etdc: "a" } as any } }, 'images.overrides.etdc is not a known key. Did you mean "etcd"?'],
  ])("%j", (props, message) => {
    expect(() => cluster(props)).toThrow(message);
  });

  test("adjacent ranges are not", () => {
    expect(() => cluster({ podCidr: "10.1.0.0/16", serviceCidr: "10.2.0.0/16" })).not.toThrow();
  });

  test("a region beside a network", () => {
    expect(() => cluster((stack) => ({ network: imported(stack), region: "eu-west-1" }))).toThrow(
      "Set the region on the network.",
    );
  });

  test("an allow-list, until the addresses of an existing VPC's nodes are known", () => {
    const endpoint = { allowedCidrs: ["192.0.2.0/24"] };
    expect(() => cluster((stack) => ({ endpoint, network: imported(stack) }))).toThrow("would lock the nodes out");
    const config = cluster((stack) => ({ endpoint, network: imported(stack, { natAddresses: ["198.51.100.4"] }) }));
    expect(resources(config, "aws_vpc_security_group_ingress_rule", "nat").map((it) => it.cidr_ipv4)).toEqual([
      "198.51.100.4/32",
      "198.51.100.4/32",
    ]);
  });

  test("a host of another stack", () => {
    const { app, host } = testStack();
    expect(() => new VirtualCluster(testStack("other", app).stack, "a", { host })).toThrow(
      "providers cannot cross stacks",
    );
  });

  test.each(["podCidr", "serviceCidr", "kubernetesVersion", "cni"])(
    "a variable for %s, with no placeholder shown",
    (prop) => {
      expect(() => cluster((stack) => ({ [prop]: variable(stack).stringValue }))).toThrow(
        new RegExp(`^test/payments: ${prop} is needed at synth[^$]*$`),
      );
    },
  );

  test("a kubeconfig that depends on the folder or on the current context", () => {
    const staticCredentials = { namespace: "a", secretName: "b", principalArn: "arn:aws:iam::123456789012:user/c" };
    const options = { path: "config", context: "", vpcId: "vpc-1", staticCredentials };
    expect(() => HostCluster.fromKubeconfig(testStack().stack, "other", options)).toThrow(
      /context is empty.*\n.*path "config" is relative/,
    );
  });
});

test("every image is pinned, and a mirror takes the place of every registry", () => {
  const images = (config) =>
    [...JSON.stringify(config).matchAll(/"image\\?":\\?"([^"\\]+)/g)].map(([, image]) => image);
  expect(images(plain).length).toBeGreaterThan(10);
  expect(images(plain).filter((image) => !/:v?\d+\.\d+/.test(image))).toEqual([]);

  const mirrored = cluster({ images: { mirror: "registry.example.org/k8s/", overrides: { etcd: "own/etcd:1" } } });
  expect(images(mirrored).filter((image) => !image.startsWith("registry.example.org/k8s/"))).toEqual(["own/etcd:1"]);
  expect(images(mirrored)).toContain("registry.example.org/k8s/kube-apiserver:v1.36.4");
  expect(JSON.stringify(mirrored)).not.toMatch(/registry\.k8s\.io|ghcr\.io|public\.ecr\.aws/);
});

test("nothing names a partition, and no provider is aimed at the new cluster", () => {
  const text = JSON.stringify(cluster({ endpoint: { internal: true } }).resource);
  expect(text).not.toContain("arn:aws:");
  expect(text).not.toContain("kubernetes_manifest");
  expect(JSON.stringify([plain.provider.kubernetes, plain.provider.helm])).not.toMatch(
    /\$\{(?!data\.|base64decode\(data\.)/,
  );
});

test("instances launch after their routes, and so go before them", () => {
  const routes = Object.keys(plain.resource.aws_route).map((id) => `aws_route.${id}`);
  expect(resource(plain, "aws_autoscaling_group").depends_on).toEqual(expect.arrayContaining(routes));
});

test("a network without NAT reaches even a public endpoint over PrivateLink", () => {
  const config = cluster((stack) => ({ network: new Network(stack, "net", { nat: "none" }) }));
  expect(resource(config, "aws_lb").internal).toBe(false);
  expect(resource(config, "aws_route53_zone").name).toMatch(/^api\.payments-\w+\.virtual-clusters\.internal$/);
});

test("a domain is in the certificate, and replaces no node", () => {
  const config = cluster({ endpoint: { domain: { zoneId: "Z1", name: "api.example.org" } } });
  expect(resource(config, "aws_route53_record")).toMatchObject({ zone_id: "Z1", name: "api.example.org" });
  expect(resource(config, "tls_cert_request", "/serving/").dns_names).toContain("api.example.org");
  expect(JSON.stringify([config.locals, config.resource.aws_launch_template])).not.toContain("api.example.org");
});

test("without a CNI there is no flannel, and nodes are open to each other", () => {
  const config = cluster({ cni: "none" });
  expect(JSON.stringify(plain)).toContain("flanneld");
  expect(JSON.stringify(config)).not.toContain("flanneld");
  expect(resource(config, "aws_vpc_security_group_ingress_rule", "/nodes/").ip_protocol).toBe("-1");
});

test("the nested engine takes its options", () => {
  const options = {
    storageGiB: 20,
    apiServerRequests: { cpu: "2", memory: "3Gi" },
    apiServerFlags: { profiling: "true" },
  };
  const config = cluster({ controlPlane: ControlPlane.nested(options) });
  const [api] = resource(config, "kubernetes_deployment_v1", "api-server").spec.template.spec.container;
  expect(api.resources.requests).toEqual(options.apiServerRequests);
  expect(api.command.filter((it) => it.includes("--profiling="))).toEqual([expect.stringContaining("true")]);
  expect(JSON.stringify(resource(config, "kubernetes_stateful_set_v1"))).toContain('"20Gi"');
});

test("a company's issuer is a ClusterIssuer unless a kind is named", () => {
  const config = cluster({ certificates: Certificates.certManager({ issuer: { name: "company", kind: undefined } }) });
  expect(resource(config, "helm_release", "certificates").values[0]).toContain('"kind":"ClusterIssuer"');
});

test("a repeated grant adds nothing, and an existing role gets only a policy", () => {
  const { stack, host } = testStack();
  const made = new VirtualCluster(stack, "a", { host });
  const role = Role.fromName(stack, "ops", "operators");
  made.grantAdmin(role);
  made.grantAdmin(role);
  const config = synth(stack);
  expect(resources(config, "aws_iam_role", "/ops/")).toEqual([]);
  expect(resource(config, "aws_iam_role_policy", "/ops/").policy.match(/GetSecretValue/g)).toHaveLength(1);
});

test("a plan declares nothing", () => {
  const { stack, host } = testStack();
  const before = stack.node.findAll().length;
  const plan = planCluster(stack, { host, workloadIdentity: true, sharedWith: { account: "210987654321" } });
  expect(plan).toMatchObject({ access: { issuer: { servedBy: "s3" } }, share: { accountId: "210987654321" } });
  expect(stack.node.findAll()).toHaveLength(before);
});
