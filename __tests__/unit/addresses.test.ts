/**
 * Terraform replaces a resource whose address changes, so addresses are public API.
 * After adding a resource: `npx jest unit/addresses -u`. A line that the update removes needs a `moved` block.
 */
import { Certificates, ControlPlane, Network, VirtualCluster, type VirtualClusterProps } from "cdktf-virtual-clusters";
import { synth, testStack } from "../support/synth";

type Props = Partial<VirtualClusterProps>;

function resourcesOf(props: Props | ((stack) => Props) = {}): Record<string, any> {
  const { stack, host } = testStack();
  const cluster = new VirtualCluster(stack, "a", { host, ...(typeof props === "function" ? props(stack) : props) });
  cluster.addNodePool("general", { instanceTypes: ["t3.large"], minSize: 1, maxSize: 2 });
  const byType = Object.entries<object>(synth(stack).resource);
  return Object.fromEntries(
    byType.flatMap(([type, byName]) => Object.entries(byName).map(([name, it]) => [`${type}.${name}`, it])),
  );
}

const plain = resourcesOf();

test("a default cluster's resources keep their addresses", () => {
  expect(Object.keys(plain).sort().join("\n")).toMatchSnapshot();
});

test.each<[string, Props]>([
  ["high availability", { highAvailability: true }],
  ["cert-manager", { certificates: Certificates.certManager({ issuer: { name: "company" } }) }],
  ["an internal endpoint", { endpoint: { internal: true } }],
  ["workload identity", { workloadIdentity: true }],
  ["vCluster", { controlPlane: ControlPlane.vcluster() }],
])("so do those that %s adds", (_, props) => {
  const added = Object.keys(resourcesOf(props)).filter((address) => !(address in plain));
  expect(added.sort().join("\n")).toMatchSnapshot();
});

/** The props that are not here stop the plan of a deployed cluster: see __tests__/sandbox/edits.test.ts. */
describe("a prop that may change leaves keys, claims and the namespace's name as they are", () => {
  const dataOf = (all: Record<string, any>) =>
    Object.entries(all).flatMap(([address, it]) => {
      if (address.startsWith("kubernetes_namespace_v1.")) return [[address, it.metadata.name]];
      return /^(tls_private_key|tls_self_signed_cert|kubernetes_persistent_volume_claim_v1)\./.test(address)
        ? [[address, it]]
        : [];
    });
  const oidc = { issuerUrl: "https://login.example.org", clientId: "a" };
  const edits: Props = {
    kubernetesVersion: "1.33",
    deletionProtection: true,
    cni: "none",
    dns: { clusterDomain: "a.internal" },
    endpoint: { internal: true, domain: { zoneId: "Z1", name: "api.example.org" } },
    nodes: { outbound: "https" },
    images: { mirror: "registry.example.org" },
    controlPlane: ControlPlane.nested({ apiServerFlags: { v: "2" }, metrics: { prometheusNamespace: "a" } }),
    cloudController: false,
    ebsCsi: false,
    autoscaler: false,
    workloadIdentity: true,
    access: { oidc },
    manifests: [{ apiVersion: "v1", kind: "Namespace", metadata: { name: "a" } }],
    joinTokenLifetimeSeconds: 7200,
  };
  test.each<[string, Parameters<typeof resourcesOf>[0]]>([
    ...Object.entries(edits).map(([prop, value]): [string, Props] => [prop, { [prop]: value }]),
    ["network", (stack) => ({ network: new Network(stack, "network", { cidr: "10.30.0.0/16", zones: 3 }) })],
  ])("%s", (_, props) => {
    expect(dataOf(resourcesOf(props))).toEqual(expect.arrayContaining(dataOf(plain)));
  });
});
