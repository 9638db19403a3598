import { TerraformVariable } from "cdktf";
import { ControlPlane, Network, VirtualCluster } from "cdktf-virtual-clusters";
import { nest } from "../../lib/core/value-path";
import { resource, resources, synth, testStack } from "../support/synth";
import { releaseOf, valuesOf, vcluster } from "../support/vcluster";

describe("the vCluster engine", () => {
  test("installs the pinned chart, or the one that it is given", () => {
    expect(releaseOf(vcluster())).toMatchObject({
      repository: "https://charts.loft.sh",
      chart: "vcluster",
      version: "0.36.1",
    });
    const chart = { repository: "oci://example.org/charts", version: "0.36.2" };
    expect(releaseOf(vcluster({ chart }))).toMatchObject(chart);
    const local = releaseOf(vcluster({ chart: { path: "programs/sandbox/vcluster/chart" } }));
    expect([local.chart, local.repository]).toEqual([expect.stringMatching(/^\.\/assets\//), undefined]);
    expect(() => vcluster({ chart: { path: "nowhere" } })).toThrow(/chart.path ".*nowhere" does not exist/);
  });

  test("passes the cluster's settings to the chart", () => {
    const values = valuesOf(
      vcluster(
        {},
        {
          kubernetesVersion: "1.33",
          podCidr: "10.64.0.0/16",
          serviceCidr: "10.128.0.0/16",
          cni: "none",
          highAvailability: true,
          cloudController: true,
          ebsCsi: true,
          dns: { clusterDomain: "example.internal", upstreams: ["10.0.0.2"], version: "v1.13.1" },
          images: { mirror: "mirror.example.org", overrides: { kubeProxy: "example.org/proxy:v1.33.1" } },
          access: { oidc: { issuerUrl: "https://login.example.org", clientId: "k8s" } },
        },
      ),
    );
    for (const part of [
      '"tag":"v1.33.4"',
      '"podCIDR":"10.64.0.0/16","serviceCIDR":"10.128.0.0/16"',
      '"flannel":{"enabled":false}',
      '"replicas":3',
      '"etcd":{"embedded":{"enabled":true}}',
      '"cloudControllerManager":{"enabled":false}',
      '"localPathProvisioner":{"enabled":false}',
      '"clusterDomain":"example.internal"',
      "forward . 10.0.0.2",
      '"image":"coredns/coredns:v1.13.1"',
      '"defaultImageRegistry":"mirror.example.org"',
      '"kubeProxy":{"image":"example.org/proxy:v1.33.1"}',
      '"--service-account-issuer=https://kubernetes.default.svc.example.internal"',
      '"--oidc-client-id=k8s"',
    ]) {
      expect(values).toContain(part);
    }
  });

  test("advertises the forwarder as soon as any node comes over PrivateLink", () => {
    const { stack, host } = testStack();
    const network = new Network(stack, "network", { nat: "none" });
    new VirtualCluster(stack, "demo", { host, network, controlPlane: ControlPlane.vcluster() });
    expect(valuesOf({ stack })).toContain('"endpoint":"198.18.0.1:6443"');
  });

  test("takes a key for a Platform elsewhere, and then looks for none on the host", () => {
    const config = synth(
      vcluster({ platform: { project: "search", accessKey: { host: "platform.example.org", key: "k" } } }).stack,
    );
    const { data } = resource(config, "kubernetes_secret_v1", "vcluster-platform-api-key");
    expect(data).toEqual({ accessKey: "k", host: "platform.example.org", project: "search" });
    expect(resources(config, "helm_release", "control-plane/platform")).toEqual([]);
    expect(JSON.stringify(config)).not.toContain("no vCluster Platform");
  });

  test("refuses a file's name for that Platform's certificate", () => {
    const accessKey = { host: "platform.example.org", key: "k", caCertificate: "./ca.crt" };
    expect(() => vcluster({ platform: { accessKey } })).toThrow("accessKey.caCertificate holds no certificate");
  });

  test("unchecked, calls the host's Platform by a name that no public zone has, whatever its namespace is", () => {
    const config = synth(vcluster({ platform: { namespace: "cloud", insecure: true } }).stack);
    expect(resource(config, "helm_release", "platform/key").values[0]).toContain('"host":"loft.cloud.svc"');
  });

  test("takes an empty project for the default one", () => {
    const config = synth(vcluster({ values: { platform: { project: "" } } }).stack);
    expect(resource(config, "helm_release", "platform/registration").values[0]).toContain('"namespace":"p-default"');
  });

  test.each([
    ["controlPlane.coredns.enabled", false],
    ["controlPlane.coredns.overwriteManifests", "kind: List"],
  ])("refuses %s only beside the dns options that it would drop", (path, value) => {
    const options = { values: nest(path, value) };
    expect(() => vcluster(options, { dns: { clusterDomain: "example.internal" } })).not.toThrow();
    for (const dns of [{ upstreams: ["10.0.0.2"] }, { version: "v1.13.1" }]) {
      expect(() => vcluster(options, { dns })).toThrow(`values.${path} takes vCluster's CoreDNS away`);
    }
  });

  test.each<[string, unknown, string]>([
    ["networking.podCIDR", "10.1.0.0/16", 'is "10.1.0.0/16", but the cluster needs "10.244.0.0/16". Set podCidr'],
    ["serviceCIDR", "10.1.0.0/16", "Set serviceCidr"],
    ["privateNodes.enabled", false, "always uses Private Nodes. Write true"],
    ["deploy.cni.flannel.enabled", false, "Set cni"],
    ["deploy.localPathProvisioner.enabled", true, "a second default"],
    ["controlPlane.advanced.cloudControllerManager.enabled", true, "Two cloud controllers"],
    ["controlPlane.distro.k8s.version", "v1.33.4", "set kubernetesVersion"],
    [
      "controlPlane.distro.k8s.controllerManager.extraArgs",
      ["--cluster-cidr=10.1.0.0/16"],
      "follows from the cluster's own",
    ],
    ["controlPlane.proxy.extraSANs", "api.example.org", "is not a list"],
    ["controlPlane.endpoint", "api.example.org:443", "set endpoint.domain"],
    ["controlPlane.service.spec.type", "LoadBalancer", "a second load balancer"],
    ["controlPlane.statefulSet.highAvailability.replicas", 3, "cannot share SQLite"],
    ["controlPlane.backingStore.etcd", { embedded: { enabled: true }, deploy: { enabled: true } }, "Choose one store"],
    ["controlPlane.coredns.embedded", true, "Private Nodes do not support"],
    ["integrations.metricsServer.enabled", true, "Private Nodes do not support"],
    ["sync.toHost.namespaces.enabled", true, "nothing is synced"],
    ["sleep.auto.afterInactivity", "1h", "Private Nodes do not support"],
    ["exportKubeConfig.server", "api.example.org", "is not a URL"],
    ["policies.podSecurityStandard", "privilegd", 'Did you mean "privileged"?'],
    ["controlPlane.statefulSet.image.repository", "loft-sh/vcluster-oss", "has no Private Nodes"],
    ["policies.podSecurityStandard", "baseline", "pod-security.kubernetes.io/enforce"],
    ["policies.podSecurityStandard", "restricted", "pod-security.kubernetes.io/enforce"],
    ["platform.apiKey.secretName", "mine", "platform.apiKey.namespace"],
    ["privateNodes.autoNodes", [{ provider: "p", dynamic: [{ name: "a" }, { name: "a" }] }], "Rename one"],
  ])("refuses %s", (path, value, advice) => {
    const make = () => vcluster({ values: nest(path, value) }, { cloudController: true, ebsCsi: true });
    expect(make).toThrow(`test/demo/control-plane: values.${path.replace(/^sleep.*/, "sleep")}`);
    expect(make).toThrow(advice);
  });

  test("takes a variable for a value, but not for one that synth reads or writes into", () => {
    const make = (values: (variable: TerraformVariable) => Record<string, unknown>) => {
      const { stack, host } = testStack();
      const controlPlane = ControlPlane.vcluster({ values: values(new TerraformVariable(stack, "given", {})) });
      new VirtualCluster(stack, "demo", { host, controlPlane });
      return valuesOf({ stack });
    };
    expect(make((it) => nest("controlPlane.proxy.extraSANs", it.listValue))).toMatch(
      /concat\(.*"198.18.0.1"\], var.given\)/,
    );
    expect(make((it) => nest("controlPlane.statefulSet.highAvailability.replicas", it.numberValue))).toContain(
      '"replicas":var.given',
    );
    const store = "controlPlane.backingStore.etcd.embedded";
    for (const path of ["controlPlane.service", "sync", "platform.apiKey", store, `${store}.enabled`]) {
      expect(() => make((it) => nest(path, it.value))).toThrow(`values.${path} is needed at synth`);
    }
  });
});

describe.each(["privateNodes.vpn.enabled", "privateNodes.daemon.enabled"])("%s", (path) => {
  const options = { values: nest(path, true) };
  const pool = { instanceTypes: ["t3.large"] };

  test("is taken beside Auto Nodes, which vCluster's own script sets up", () => {
    const made = vcluster(options);
    made.cluster.autoNodes.addDynamicPool("batch");
    expect(valuesOf(made)).toContain(`"${path.split(".")[1]}":{"enabled":true}`);
  });

  test.each<[string, (cluster: VirtualCluster) => unknown]>([
    ["demo/nodes/pool-general", (cluster) => cluster.addNodePool("general", pool)],
    ["demo/nodes/class-rack", (cluster) => cluster.addMachineClass("rack")],
  ])("is refused beside %s", (place, add) => {
    const { stack, cluster } = vcluster(options);
    add(cluster);
    expect(() => synth(stack)).toThrow(new RegExp(`values.${path} is set, but .*test/${place}.*cluster.autoNodes`));
  });

  test("is refused where a team brings the nodes", () => {
    const { stack } = vcluster(options, { sharedWith: { account: "222222222222" } });
    expect(() => synth(stack)).toThrow(new RegExp(`values.${path} is set, but .*SharedCluster`));
  });
});

test.each([
  [{}, '"runAsUser":0,"runAsGroup":0'],
  [{ podSecurityContext: { runAsUser: 1000 }, containerSecurityContext: null }, ""],
  [{ podSecurityContext: { runAsUser: 1000 } }, '"runAsUser":0,"runAsGroup":0'],
  [
    { podSecurityContext: { fsGroup: 12345 }, containerSecurityContext: { runAsUser: 12345, runAsNonRoot: true } },
    '"runAsUser":12345,"runAsGroup":0,"runAsNonRoot":true',
  ],
  [{ containerSecurityContext: { runAsUser: null, runAsGroup: 7 } }, '"runAsGroup":7'],
])("the keys are seeded as the user that vCluster runs as: %j", (security, user) => {
  expect(valuesOf(vcluster({ values: nest("controlPlane.statefulSet.security", security) }))).toContain(
    `"securityContext":{${user && `${user},`}"allowPrivilegeEscalation":false,"readOnlyRootFilesystem":true}`,
  );
});

describe.each(["vcluster-policy", "vcluster-restore-policy"])("the %s", (policy) => {
  const reached = (values: Record<string, unknown>): string[] =>
    [resource(synth(vcluster({ values }).stack), "kubernetes_network_policy_v1", policy).spec]
      .flat()[0]
      .egress.flatMap(({ to = [{}], ports = [] }) =>
        to.flatMap((peer) => ports.map(({ port }) => `${[peer.ip_block].flat()[0]?.cidr ?? "anywhere"} ${port}`)),
      );
  const database = (external: object) =>
    nest("controlPlane.backingStore.database.external", { enabled: true, ...external });
  const etcd = (endpoint: string) => nest("controlPlane.backingStore.etcd.external", { enabled: true, endpoint });
  const AGENT = "169.254.170.23/32 80";

  test("opens no more than the values need", () => {
    expect(reached(etcd("etcd.example.org"))).toEqual(["anywhere 443", "anywhere 6443", "anywhere 2379"]);
  });

  test.each([
    [nest("snapshots.auto", { schedule: "0 * * * *", storage: { type: "s3", s3: { url: "s3://b/k" } } }), AGENT],
    [database({ identityProvider: "aws" }), AGENT],
    [database({ connector: "shared" }), "anywhere 5432"],
    [database({ dataSource: "mysql://user:1234@tcp(db.example.org:3307)/vcluster" }), "anywhere 3307"],
    [database({ dataSource: "postgres://user:p@ss@db.example.org:6432/vcluster?user=a:1" }), "anywhere 6432"],
    [etcd("etcd.example.org"), "anywhere 2379"],
    [etcd("https://a.example.org:2379,https://b.example.org:12379"), "anywhere 12379"],
  ])("lets %j reach %s", (values, destination) => expect(reached(values)).toContain(destination));

  test("takes no password for a port", () => {
    expect(reached(database({ dataSource: "postgres://user:1234@db/vcluster" }))).not.toContain("anywhere 1234");
  });
});

test("the Platform's record is chosen by the uid of the cluster's own Service, once that is there", () => {
  const config = synth(vcluster().stack);
  const [, name] = /"serviceUID":\W*try\(data.kubernetes_resources.([\w-]+)\./.exec(
    resource(config, "helm_release", "platform/registration").values[0],
  )!;
  expect(config.data.kubernetes_resources[name]).toMatchObject({
    kind: "Service",
    depends_on: [expect.stringContaining("control-plane_release")],
  });
});
