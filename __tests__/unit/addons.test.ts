import { TerraformStack, TerraformVariable } from "cdktf";
import { ControllerRoles, HostCluster, VirtualCluster, type VirtualClusterProps } from "cdktf-virtual-clusters";
import { KUBERNETES_RELEASES, pinnedImages } from "../../lib/contracts/versions";
import { READ_AT } from "../support/controller-calls";
import { planCluster } from "../../lib/cluster/plan";
import { resource, resources, synth, testStack } from "../support/synth";

type Props = Partial<VirtualClusterProps>;

const oidc = { issuerUrl: "https://login.example.org", clientId: "kubectl" };
const variable = (stack) => new TerraformVariable(stack, "value", {});

function build(props: Props | ((stack: TerraformStack) => Props) = {}) {
  const { stack, host } = testStack();
  const given = typeof props === "function" ? props(stack) : props;
  const cluster = new VirtualCluster(stack, "payments", { host, ...given });
  return { stack, cluster };
}

const config = (props?: Parameters<typeof build>[0]) => synth(build(props).stack);
const podOf = (it, path: string) => resource(it, "kubernetes_deployment_v1", path).spec.template.spec;
const commandOf = (it, path: string): string[] => podOf(it, path).container[0].command;
const objectsOf = (it): string => resource(it, "kubernetes_secret_v1", "keeper/keeper-secret").data.objects;
const controllers = (it) => resources(it, "kubernetes_deployment_v1", "/addons/").map(({ metadata }) => metadata.name);

test("each pinned controller is one whose source was read", () => {
  const tags = (image: string) =>
    Object.keys(KUBERNETES_RELEASES).map((version) => pinnedImages(version as any)[image].split(":")[1]);
  expect(Object.fromEntries(Object.keys(READ_AT).map((image) => [image, [...new Set(tags(image))]]))).toEqual(READ_AT);
});

test.each([
  ["1.34", true],
  ["1.35", false],
] as const)(
  "in another account, the autoscaler of %s gets the variable that only the first SDK needs: %s",
  (version, gets) => {
    const sharing = { endpoint: { internal: true }, sharedWith: { account: "210987654321" } };
    const synthesized = JSON.stringify(config({ ...sharing, kubernetesVersion: version }));
    expect(synthesized.includes("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")).toBe(gets);
  },
);

describe("switches", () => {
  const plain = config();

  test("by default the three controllers run, and no issuer is published", () => {
    expect(controllers(plain).toSorted()).toEqual(["autoscaler", "cloud-controller", "ebs-csi"]);
    expect(resources(plain, "aws_s3_bucket", "issuer")).toEqual([]);
  });

  test.each([
    ["cloudController", "cloud-controller"],
    ["ebsCsi", "ebs-csi"],
    ["autoscaler", "autoscaler"],
  ])("%s: false leaves out its pod, its role and its objects", (prop, name) => {
    const it = config({ [prop]: false });
    expect(controllers(it)).toHaveLength(2);
    expect(JSON.stringify(it)).not.toContain(`addons/${name}/`);
    expect(objectsOf(plain)).toContain(`virtual-clusters:${name}`);
    expect(objectsOf(it)).not.toContain(`virtual-clusters:${name}`);
  });

  test("the engine learns what it must leave out", () => {
    const told = (props: Props) => {
      const { stack, host } = testStack();
      return planCluster(stack, { host, ...props }).settings;
    };
    expect(told({})).toMatchObject({ cloudController: true, defaultStorageClass: true });
    expect(told({ cloudController: false, ebsCsi: false })).toMatchObject({
      cloudController: false,
      defaultStorageClass: false,
    });
  });

  test("options reach their controllers", () => {
    const it = config({
      cloudController: { loadBalancers: false },
      ebsCsi: { defaultClass: false },
      autoscaler: { flags: { expander: "priority" } },
    });
    expect(commandOf(it, "cloud-controller")).toContain("--controllers=*,-service-lb-controller");
    expect(objectsOf(it)).toContain('is-default-class":"false"');
    expect(commandOf(it, "autoscaler").filter((flag) => flag.includes("--expander"))).toEqual([
      expect.stringContaining("priority"),
    ]);
  });
});

test("nodes launch after the controllers, which therefore outlive them", () => {
  const { stack, cluster } = build();
  cluster.addNodePool("general", { instanceTypes: ["t3.large"], minSize: 1, maxSize: 2 });
  const { depends_on } = resource(synth(stack), "aws_autoscaling_group");
  expect(depends_on.filter((address) => address.includes("_addons_"))).toHaveLength(3);
});

test("with a public issuer, tokens from before stay good", () => {
  const flags = commandOf(config({ workloadIdentity: true }), "api-server").filter((it) => /issuer|audiences/.test(it));
  expect(flags).toEqual([
    expect.stringContaining("bucket_regional_domain_name"),
    "--service-account-issuer=https://kubernetes.default.svc",
    "--api-audiences=https://kubernetes.default.svc",
  ]);
});

test("on a host with static credentials, a controller reaches another account through its own role", () => {
  const it = config((stack) => {
    const staticCredentials = {
      namespace: "default",
      secretName: "keys",
      principalArn: "arn:aws:iam::123456789012:user/a",
    };
    const host = HostCluster.fromEks(stack, "keyed", { clusterName: "platform", staticCredentials });
    return { host, sharedWith: { account: "210987654321" } };
  });
  expect(resource(it, "kubernetes_config_map_v1", "ebs-csi").data.profile).toContain("source_profile = default");
});

describe("what is refused", () => {
  test.each<[Props, string]>([
    [{ ebsCsi: "false" as any }, 'test/payments: ebsCsi is "false". Give false, without quotes.'],
    [{ autoscaler: { maxCpu: 0.5 } }, "test/payments: autoscaler.maxCpu is 0.5."],
    [{ autoscaler: { flags: { "--v": "2" } } }, 'flags has "--v".'],
    [{ workloadIdentity: { servedBy: "web" as any } }, 'servedBy is "web".'],
    [{ access: {} as any }, "access.oidc is missing."],
    [{ access: { oidc: { ...oidc, issuerUrl: "http://login.example.org" } } }, "Give an https URL"],
    [{ access: { oidc: { ...oidc, issuerUrl: "https://login.example.org:8443" } } }, "on port 443"],
    [{ access: { oidc: { ...oidc, clientId: "" } } }, "oidc.clientId is empty."],
    ...["", "-", "sys", "system:"].map((prefix): [Props, string] => [
      { access: { oidc: { ...oidc, prefix } } },
      "system:masters",
    ]),
    [
      { access: { oidc, groups: [{ group: "a", role: "view", namespaces: [] }] } },
      "access.groups[0].namespaces is empty.",
    ],
    [{ access: { oidc, groups: [{ group: "a", role: "view", namespaces: ["*"] }] } }, 'namespaces has "*".'],
  ])("%j", (props, message) => {
    expect(() => config(props)).toThrow(message);
  });

  test.each<[string, (value: TerraformVariable) => Props]>([
    ["cloudController", (it) => ({ cloudController: it.booleanValue as any })],
    ["defaultClass", (it) => ({ ebsCsi: { defaultClass: it.booleanValue as any } })],
    ["namespaces", (it) => ({ access: { oidc, groups: [{ group: "a", role: "view", namespaces: it.listValue }] } })],
  ])("a variable for %s", (name, props) => {
    expect(() => config((stack) => props(variable(stack)))).toThrow(`${name} is needed at synth`);
  });

  test("a second default StorageClass", () => {
    const annotations = { "storageclass.kubernetes.io/is-default-class": "true" };
    const manifests = [
      { apiVersion: "storage.k8s.io/v1", kind: "StorageClass", metadata: { name: "fast", annotations } },
    ];
    expect(() => config({ manifests })).toThrow('"fast" is a second default');
    expect(() => config({ manifests, ebsCsi: { defaultClass: false } })).not.toThrow();
  });

  test("a service account's role without an issuer, or for a pattern", () => {
    const account = { namespace: "shop", serviceAccount: "*" };
    expect(() => build().cluster.addServiceAccountRole("a", account)).toThrow("Set workloadIdentity: true.");
    expect(() => build({ workloadIdentity: true }).cluster.addServiceAccountRole("a", account)).toThrow(
      'serviceAccount has "*".',
    );
  });

  test("an agreed role for a controller that this version does not know", () => {
    const roles: any = { efs: { roleName: "a", trustedRoleArn: "arn:aws:iam::123456789012:role/a" } };
    const make = () =>
      new ControllerRoles(testStack().stack, "roles", { clusterName: "a", region: "us-east-1", roles });
    expect(make).toThrow("roles.efs is not a known key.");
  });
});
