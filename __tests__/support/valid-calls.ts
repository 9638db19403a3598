/** A valid call of every public constructor, factory and method, with most of what it takes. */
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as library from "cdktf-virtual-clusters";
import { packagePath } from "../../lib/contracts/package-path";
import { testStack } from "./synth";
import { vclusterYaml } from "./vcluster";

const { AddressPool, Certificates, ControlPlane, EksHost, HostCluster, HostNamespace, Network, NodeImage } = library;
const { PlatformCredentials, PrivateLink, Role, SharedCluster, VirtualCluster, WorkloadIdentity } = library;

/** The key of every map whose keys are the user's to choose. */
export const FREE = "free";
const ROLE = "arn:aws:iam::123456789012:role/a";
const KEY = "arn:aws:kms:us-east-1:123456789012:key/a";
const handoffPath = packagePath("examples/cross-account/handoff.json");
const handoff = JSON.parse(readFileSync(handoffPath, "utf8"));
const manifestPath = join(__dirname, "manifests", "chart.yaml");
const manifest = readFileSync(manifestPath, "utf8");

const map = { [FREE]: "a" };
const region = "us-east-1";
const cidr = "192.0.2.0/24";
const port = { protocol: "tcp", port: 80, toPort: 81 };
const acl = { inbound: [{ ...port, action: "allow", cidr }] };
const statement = { effect: "Allow", actions: ["s3:GetObject"], resources: ["*"], conditions: { [FREE]: map } };
const staticCredentials = { namespace: "a", secretName: "b", principalArn: ROLE };
const placement = { nodeSelector: map, tolerations: [{ key: "a", effect: "NoSchedule" }], priorityClassName: "a" };
const endpoint = { internal: false, allowedCidrs: [cidr], domain: { zoneId: "Z1", name: "a.example.org" }, tags: map };
const taints = [{ key: "a", value: "b", effect: "PreferNoSchedule" }];
const node = { labels: map, taints, preJoinCommands: ["true"], joinTimeoutSeconds: 60, kubeletFlags: map };
const pool = {
  ...node,
  instanceTypes: ["t3.large"],
  minSize: 1,
  maxSize: 2,
  spot: true,
  diskGiB: 20,
  software: { mirror: "https://example.org" },
  launchTemplate: { keyName: "a", monitoring: { enabled: true } },
  autoScalingGroup: { maxInstanceLifetime: 86_400 },
};
const machines = {
  ...node,
  includeToken: true,
  nodeCidrs: [cidr],
  devices: [{ name: "eth0", dhcp4: true, mtu: 1500 }],
};
const account = { namespace: "a", serviceAccount: "b", roleName: "c" };
const autoPool = { labels: map, taints, requirements: [{ property: "instance-type", values: ["t3.large"] }] };

/** By the name in the build's shapes: the arguments after the scope and id, and what takes them. */
export function validCalls(): Record<string, [unknown[], (...values: any[]) => unknown]> {
  const { app, stack, host } = testStack();
  let count = 0;
  const id = () => `c${count++}`;
  const network = new Network(stack, id());
  const cluster = new VirtualCluster(stack, id(), { host, workloadIdentity: true });
  const onVCluster = new VirtualCluster(stack, id(), { host, controlPlane: ControlPlane.vcluster() });
  const internal = new VirtualCluster(stack, id(), { host, endpoint: { internal: true } });
  const team = new SharedCluster(stack, id(), { handoff: { ...handoff, issuerUrl: "https://example.org" } });
  const role = new Role(stack, id(), { trust: [] });
  const { contract, securityGroup } = cluster.nodes;
  const eks = { clusterName: "a", clusterArn: "arn:aws:eks:us-east-1:123456789012:cluster/a", region };
  const target = handoff.privateLink;

  const make = (name: string, props: unknown) => [[props], (it) => new library[name](stack, id(), it)];
  const inScope = (owner: any, name: string, props: unknown) => [[props], (it) => owner[name](stack, id(), it)];
  const withId = (owner: any, name: string, props: unknown) => [[props], (it) => owner[name](id(), it)];
  const call = (owner: any, name: string, ...values: unknown[]) => [values, (...them) => owner[name](...them)];
  return {
    AddressPool: make(AddressPool.name, { cidr, gateway: "192.0.2.1", first: "192.0.2.9", last: "192.0.2.99" }),
    "AutoNodes.addStaticPool": call(onVCluster.autoNodes, "addStaticPool", "a", { ...autoPool, quantity: 1 }),
    "AutoNodes.addDynamicPool": call(onVCluster.autoNodes, "addDynamicPool", "b", {
      ...autoPool,
      weight: 1,
      disruption: { consolidationPolicy: "WhenEmpty", consolidateAfter: "5m", budgets: [{ nodes: "1" }] },
    }),
    BackupStore: make("BackupStore", { retentionDays: 9, bucketName: "ours", region, kmsKeyArn: KEY }),
    "Certificates.certManager": call(Certificates, "certManager", { issuer: { name: "a" }, leafDays: 30 }),
    "Certificates.supplied": call(Certificates, "supplied", { cluster: { certificate: "a", key: "b" } }),
    "Certificates.fromSecrets": call(Certificates, "fromSecrets", { namespace: "a", name: "b", only: ["ca"] }),
    "ClusterNodes.addNodePool": withId(cluster.nodes, "addNodePool", pool),
    "ClusterNodes.addMachineClass": call(cluster.nodes, "addMachineClass", "a", machines),
    ControllerRoles: make("ControllerRoles", { clusterName: "a", region, roles: handoff.controllerRoles }),
    "ControlPlane.nested": call(ControlPlane, "nested", {
      storageGiB: 8,
      apiServerRequests: { cpu: "1", memory: "1Gi" },
      metrics: { prometheusNamespace: "a", podMonitor: { labels: map } },
    }),
    "ControlPlane.vcluster": call(ControlPlane, "vcluster", { platform: { insecure: true }, chart: { version: "1" } }),
    EksHost: make("EksHost", { clusterName: "a", allowedCidrs: [cidr], certManager: true, nodes: { count: 2 } }),
    Endpoint: make("Endpoint", { ...endpoint, namespace: new HostNamespace(stack, id(), { host, name: "a" }) }),
    "Endpoint.addListener": call(cluster.endpoint, "addListener", "a", { port: 1, targetPort: 2, podLabels: map }),
    "Endpoint.allowFrom": call(internal.endpoint, "allowFrom", "a", { cidr }),
    "Endpoint.shareWith": call(internal.endpoint, "shareWith", { account: "210987654321", region }),
    "HostCluster.fromEks": inScope(HostCluster, "fromEks", {
      clusterName: "a",
      networkPolicy: "other",
      publicSubnetIds: ["subnet-1"],
      backupStore: { bucketName: "store", kmsKeyArn: KEY },
    }),
    "HostCluster.fromKubeconfig": inScope(HostCluster, "fromKubeconfig", {
      path: "/config",
      context: "a",
      vpcId: "vpc-1",
      staticCredentials,
    }),
    HostNamespace: make("HostNamespace", { host, name: "b", podSecurity: "baseline", memoryGiB: 2, placement }),
    HostServices: make("HostServices", {
      host: new EksHost(testStack("hosts", app).stack, id(), { clusterName: "b" }),
      loadBalancerController: { chart: "/chart" },
    }),
    "Keeper.addKubeconfig": call(cluster.keeper, "addKubeconfig", "a", { clusterRole: "view", kmsKeyArn: KEY }),
    "MachineClass.addMachine": call(cluster.addMachineClass("b"), "addMachine", "a", { slot: 1 }),
    "Manifests.fromYaml": call(library.Manifests, "fromYaml", manifest),
    "Manifests.fromFile": call(library.Manifests, "fromFile", manifestPath),
    "Manifests.fromFolder": call(library.Manifests, "fromFolder", dirname(manifestPath)),
    Network: make("Network", { cidr: "10.1.0.0/16", zones: 2, nat: "perZone", flowLogs: { traffic: "REJECT" } }),
    "Network.fromAttributes": inScope(Network, "fromAttributes", {
      vpcId: "vpc-1",
      cidr: "10.1.0.0/16",
      subnetIds: { private: ["subnet-1"] },
    }),
    "Network.addTier": call(network, "addTier", "a", { slot: 1, egress: "none", acl }),
    "Network.subnets": call(network, "subnets", "private"),
    "NodeImage.ubuntu": call(NodeImage, "ubuntu", "20261023"),
    "NodeImage.fromId": call(NodeImage, "fromId", "ami-1"),
    NodePool: make("NodePool", { ...pool, contract, network, securityGroup, image: NodeImage.ubuntu(), role }),
    NodeProvider: make("NodeProvider", {
      host,
      credentials: PlatformCredentials.sharedRole(),
      instanceTypes: ["t3.large"],
    }),
    "PlatformCredentials.sharedRole": call(PlatformCredentials, "sharedRole", "a"),
    "PlatformCredentials.staticKeys": call(PlatformCredentials, "staticKeys", {
      principalArn: ROLE,
      accessKeyId: "a",
      secretAccessKey: "b",
    }),
    PodIdentityRole: make("PodIdentityRole", { ...account, cluster: eks }),
    PrivateLink: make("PrivateLink", { network, target }),
    "PrivateLink.allowFrom": call(new PrivateLink(stack, id(), { network, target }), "allowFrom", "a", { cidr }),
    "PublishedSecret.grantRead": call(cluster.keeper.kubeconfig, "grantRead", role),
    Role: make("Role", { trust: [{ actions: ["sts:AssumeRole"], principals: { AWS: ROLE } }], roleName: "a", region }),
    "Role.fromName": inScope(Role, "fromName", "a"),
    "Role.setDefaults": [[{ path: "/a/" }], (it) => Role.setDefaults(role, it)],
    "Role.addToPolicy": call(role, "addToPolicy", statement),
    S3State: [[{ bucket: "state", region, prefix: "a/", kmsKeyArn: KEY }], (it) => new library.S3State(stack, it)],
    SecurityGroup: make("SecurityGroup", { network: { vpcId: "vpc-1", region }, description: "a", tags: map }),
    "SecurityGroup.allowFrom": call(securityGroup, "allowFrom", "a", { prefixListId: "pl-1" }, port),
    "SecurityGroup.allowTo": call(securityGroup, "allowTo", "b", { cidr }, port),
    SharedCluster: make("SharedCluster", { handoff: handoffPath, network, nodes: { outbound: "https" } }),
    "SharedCluster.addNodePool": withId(team, "addNodePool", pool),
    "SharedCluster.addMachineClass": call(team, "addMachineClass", "a", machines),
    "SharedCluster.addServiceAccountRole": withId(team, "addServiceAccountRole", account),
    "SharedCluster.grantAdmin": call(team, "grantAdmin", role),
    "SubnetTier.addRoute": call(network.subnets("private"), "addRoute", "a", cidr, { transitGatewayId: "tgw-1" }),
    "SubnetTier.setAcl": call(network.subnets("private"), "setAcl", acl),
    VirtualCluster: make("VirtualCluster", {
      host,
      network,
      endpoint,
      placement,
      tags: map,
      controlPlane: ControlPlane.nested(),
      certificates: Certificates.generated(),
      highAvailability: true,
      kubernetesVersion: "1.36",
      cni: "none",
      alarms: { topicArn: "arn:aws:sns:us-east-1:123456789012:a" },
      dns: { upstreams: ["10.0.0.2"], clusterDomain: "a.local" },
      teardown: { enabled: true, timeoutSeconds: 60 },
      images: { mirror: "example.org", mirrors: { "ghcr.io": "example.org/github" }, overrides: { flannel: "a:1" } },
      cloudController: { loadBalancers: true, securityGroupIds: ["sg-1"] },
      ebsCsi: { defaultClass: false },
      autoscaler: { maxCpu: 10, flags: map },
      workloadIdentity: { servedBy: "cloudfront" },
      access: {
        oidc: { issuerUrl: "https://example.org", clientId: "a" },
        groups: [{ group: "a", role: "edit", namespaces: ["a"] }],
      },
      deadNodeTimeoutSeconds: 600,
      deletionProtection: true,
    }),
    "VirtualCluster.fromVClusterYaml": inScope(VirtualCluster, "fromVClusterYaml", {
      host,
      path: vclusterYaml("privateNodes: { enabled: true }"),
      teardown: { enabled: false },
    }),
    "VirtualCluster.addNodePool": withId(cluster, "addNodePool", pool),
    "VirtualCluster.addMachineClass": call(internal, "addMachineClass", "a", machines),
    "VirtualCluster.addServiceAccountRole": withId(cluster, "addServiceAccountRole", { ...account, namespace: "d" }),
    "VirtualCluster.grantAdmin": call(cluster, "grantAdmin", role),
    WorkloadIdentity: make(WorkloadIdentity.name, { issuerUrl: "https://example.org", region }),
    "WorkloadIdentity.addRole": withId(cluster.addons.workloadIdentity, "addRole", account),
  } as any;
}
