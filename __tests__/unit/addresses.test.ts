/**
 * Terraform replaces a resource whose address changes, so addresses are public API.
 * After adding a resource: `npx jest unit/addresses -u`. A line that the update removes needs a `moved` block.
 */
import { TerraformVariable } from "cdktf";
import { Construct } from "constructs";
import * as library from "cdktf-virtual-clusters";
import { Certificates, ControlPlane, Network, VirtualCluster, type VirtualClusterProps } from "cdktf-virtual-clusters";
import { synth, testStack } from "../support/synth";

type Props = Partial<VirtualClusterProps>;

function resourcesOf(props: Props | ((stack) => Props) = {}): Record<string, any> {
  const { stack, host } = testStack();
  const cluster = new VirtualCluster(stack, "a", { host, ...(typeof props === "function" ? props(stack) : props) });
  cluster.addNodePool("general", { instanceTypes: ["t3.large"], minSize: 1, maxSize: 2 });
  return byAddress(stack);
}

function byAddress(stack): Record<string, any> {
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

describe("so do those of", () => {
  const made: Construct[] = [];
  const handoff = { ...require("../../examples/cross-account/handoff.json"), issuerUrl: "https://issuer.example.org" };
  const pool = { instanceTypes: ["t3.large", "t3.xlarge"], minSize: 1, maxSize: 4 };
  const staticCredentials = { namespace: "a", secretName: "a", principalArn: "arn:aws:iam::111122223333:user/a" };

  test.each<[string, (stack, host) => unknown]>([
    [
      "a host and its services",
      (stack) => {
        const adminRoleArns = { a: "arn:aws:iam::111122223333:role/a" };
        const host = new library.EksHost(stack, "eks", {
          clusterName: "a",
          certManager: true,
          nodes: { spare: true },
          adminRoleArns,
        });
        new library.HostServices(testStack("services", stack.node.root).stack, "services", { host });
      },
    ],
    [
      "a store, and a cluster that is backed up and restored on a host with static credentials",
      (stack) => {
        const store = new library.BackupStore(testStack("store", stack.node.root).stack, "store");
        const host = library.HostCluster.fromKubeconfig(stack, "other", {
          path: "~/a",
          context: "a",
          vpcId: "vpc-1",
          staticCredentials,
          backupStore: store,
        });
        new VirtualCluster(stack, "a", { host, restoreFrom: "a/20270102T093000Z.jsonl.gz" });
      },
    ],
    [
      "both sides of a shared cluster",
      (stack, host) => {
        new VirtualCluster(stack, "a", { host, sharedWith: { account: "210987654321" } });
        const team = new library.SharedCluster(stack, "team", { handoff, nodes: { outbound: "vpc" } });
        team.addNodePool("general", pool);
        team.addServiceAccountRole("reports", { namespace: "a", serviceAccount: "a" });
      },
    ],
    [
      "a network with every option",
      (stack) => {
        const network = new Network(stack, "network", { nat: "perZone", flowLogs: {}, serviceEndpoints: ["ssm"] });
        network.addTier("dmz", { slot: 1, acl: {} }).addRoute("office", "192.168.0.0/16", { transitGatewayId: "a" });
      },
    ],
    [
      "a cluster's other options, and own machines",
      (stack, host) => {
        const { stringValue: pem } = new TerraformVariable(stack, "pem", {});
        const cluster = new VirtualCluster(stack, "a", {
          host,
          endpoint: { allowedCidrs: ["192.0.2.0/24"], domain: { zoneId: "Z1", name: "api.example.org" } },
          controlPlane: ControlPlane.nested({ metrics: { prometheusNamespace: "a", podMonitor: {} } }),
          certificates: Certificates.supplied({ cluster: { certificate: pem, key: pem } }),
          workloadIdentity: { servedBy: "cloudfront" },
          alarms: { topicArn: "arn:aws:sns:us-east-1:123456789012:a" },
          manifests: [{ apiVersion: "v1", kind: "Namespace", metadata: { name: "a" } }],
        });
        cluster.keeper.addKubeconfig("auditors").grantRead(library.Role.fromName(stack, "auditors", "auditors"));
        const addressPools = [new library.AddressPool(stack, "rack", { cidr: "192.168.10.0/24" })];
        cluster.addMachineClass("metal", { devices: [{ name: "eth0", addressPools }] }).addMachine("metal-1");
      },
    ],
    [
      "Auto Nodes",
      (stack, host) => {
        new VirtualCluster(stack, "a", { host, controlPlane: ControlPlane.vcluster() }).autoNodes.addDynamicPool("a");
        const credentials = library.PlatformCredentials.staticKeys({
          principalArn: "a",
          accessKeyId: "a",
          secretAccessKey: "a",
        });
        new library.NodeProvider(stack, "keys", { host, credentials });
      },
    ],
  ])("%s", (_, declare) => {
    const { app, stack, host } = testStack();
    declare(stack, host);
    made.push(...app.node.findAll());
    const addresses = app.node.children.flatMap((it) => Object.keys(byAddress(it)));
    expect(
      addresses
        .filter((address) => !(address in plain))
        .sort()
        .join("\n"),
    ).toMatchSnapshot();
  });

  test("which is every construct that the package exports", () => {
    const constructs = Object.entries<any>(library).filter(([, it]) => it.prototype instanceof Construct);
    const missing = constructs.filter(([, Class]) => !made.some((it) => it instanceof Class)).map(([name]) => name);
    // A backend is no resource.
    expect(missing).toEqual(["S3State"]);
  });
});

/** The props that are not here stop the plan of a deployed cluster: see __tests__/scenarios/edits.test.ts. */
describe("a prop that may change leaves keys and the namespace's name as they are", () => {
  const dataOf = (all: Record<string, any>) =>
    Object.entries(all).flatMap(([address, it]) => {
      if (address.startsWith("kubernetes_namespace_v1.")) return [[address, it.metadata.name]];
      return /^(tls_private_key|tls_self_signed_cert)\./.test(address) ? [[address, it]] : [];
    });
  const oidc = { issuerUrl: "https://login.example.org", clientId: "a" };
  const edits: Props = {
    kubernetesVersion: "1.33",
    deletionProtection: true,
    highAvailability: true,
    controlPlaneMemoryGiB: 8,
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
