/** What becomes of load balancers and volumes when a cluster is copied, moved or removed. The tests are steps, in order. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { TerraformOutput } from "cdktf";
import { BackupStore, HostCluster, SharedCluster, VirtualCluster } from "cdktf-virtual-clusters";
import { useBootedSandbox } from "../support/boot";
import { type Deployment, TEAM_ACCOUNT, until } from "../support/sandbox";
import { WatchedCluster } from "../support/watched";

const sandbox = useBootedSandbox();
const SERVICE = {
  apiVersion: "v1",
  kind: "Service",
  metadata: { name: "web" },
  spec: { type: "LoadBalancer", ports: [{ port: 80 }] },
};
const VOLUME = [
  { apiVersion: "storage.k8s.io/v1", kind: "StorageClass", metadata: { name: "now" }, provisioner: "ebs.csi.aws.com" },
  {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: "data" },
    spec: { storageClassName: "now", accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  },
];

const hostOf = (stack, backupStore?) => HostCluster.fromEks(stack, "host", { clusterName: "platform", backupStore });
const balancers = async (...flags: string[]) =>
  (await sandbox.aws("elb", "describe-load-balancers", ...flags)).LoadBalancerDescriptions.map((it) => it.DNSName);
const volumes = async () =>
  (await sandbox.aws("ec2", "describe-volumes", "--filters=Name=tag-key,Values=CSIVolumeName")).Volumes.map(
    (it) => it.VolumeId,
  );
const addressIn = ({ tenant }: WatchedCluster) =>
  until("a load balancer", async () => (await tenant.get("service", "web")).status.loadBalancer.ingress?.[0].hostname);

describe("a cluster with a load balancer and a volume", () => {
  const STORE = { bucketName: "backups" };
  const clusters: Record<string, WatchedCluster> = {};
  const code =
    (id: string, props = {}) =>
    (stack) => {
      const { clusterName } = new VirtualCluster(stack, id, {
        host: hostOf(stack, STORE),
        autoscaler: false,
        ...props,
      });
      clusters[id] ??= new WatchedCluster(sandbox, clusterName);
    };
  let deployment: Deployment;
  let address: string;
  let volume: string;

  beforeAll(async () => {
    deployment = sandbox.stack(code("original"), "original");
    await Promise.all([
      sandbox.stack((it) => new BackupStore(it, "store", STORE), "store").apply(),
      deployment.apply(),
    ]);
    const { tenant } = await clusters.original.signIn();
    await tenant.apply(SERVICE, ...VOLUME);
    address = await addressIn(clusters.original);
    await tenant.kubectl("wait", "--for=jsonpath={.status.phase}=Bound", "--timeout=2m", "pvc/data");
    [volume] = await volumes();
  });

  test("is copied for a drill, and the copy's whole life touches neither", async () => {
    const drill = await sandbox.stack(code("copy", { restoreFrom: await clusters.original.backUp() }), "copy").apply();
    const { tenant } = await clusters.copy.signIn();
    expect(await addressIn(clusters.copy)).not.toBe(address);
    expect(JSON.stringify((await tenant.get("persistentvolumes")).items[0].spec)).toContain(`"original:${volume}"`);
    await drill.destroy();

    expect([await balancers(), await volumes()]).toEqual([[address], [volume]]);
  });

  test("cannot lose its cloud controller", async () => {
    const failure = await deployment
      .synth(code("original", { cloudController: false }))
      .plan()
      .then(String, (error) => error.message.replace(/\s+/g, " "));
    expect(failure).toContain("load balancers of default/web, and nothing would ever delete them");
  });

  test("moves with both, and with its last write", async () => {
    const { original } = clusters;
    await original.tenant.kubectl("create", "configmap", "last");
    const restoreFrom = await original.backUp("--stop");
    // A sandbox has one host, which is then as new to the cluster as another would be.
    await sandbox.kubectl("delete", "namespace", original.name);
    await deployment.synth(code("original", { restoreFrom })).apply();
    await original.healthy();

    // By the kubeconfig from before the move.
    expect(await original.tenant.kubectl("get", "configmaps")).toContain("last");
    expect(await addressIn(original)).toBe(address);
    expect((await original.tenant.get("persistentvolumes")).items[0].spec.csi.volumeHandle).toBe(volume);
    expect([await balancers(), await volumes()]).toEqual([[address], [volume]]);
  });

  test("goes with both when it is taken out of its stack, though a tenant's policy forbids deleting them", async () => {
    const { tenant } = clusters.original;
    const resourceRules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["DELETE"], resources: ["*"] }];
    const named = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name: "keep" } };
    await tenant.apply(
      {
        ...named,
        kind: "ValidatingAdmissionPolicy",
        spec: { matchConstraints: { resourceRules }, validations: [{ expression: "false" }] },
      },
      { ...named, kind: "ValidatingAdmissionPolicyBinding", spec: { policyName: "keep", validationActions: ["Deny"] } },
    );
    await until("it to refuse", () =>
      tenant.kubectl("delete", "service/web", "--dry-run=server").then(() => false, Boolean),
    );

    await deployment.synth((stack) => hostOf(stack, STORE)).apply();
    expect((await deployment.state()).map(({ type }) => type)).toEqual(["terraform_data"]);
    expect([await balancers(), await volumes()]).toEqual([[], []]);
  });
});

test("the destroy of a team's stack takes the cluster's load balancers along", async () => {
  const platform = sandbox.stack((stack) => {
    const props = { host: hostOf(stack), sharedWith: { account: TEAM_ACCOUNT }, ebsCsi: false, autoscaler: false };
    new TerraformOutput(stack, "handoff", {
      value: new VirtualCluster(stack, "shared", { ...props, manifests: [SERVICE] }).handoff,
    });
  }, "platform");
  const handoff = join(sandbox.folder(), "handoff.json");
  writeFileSync(handoff, await (await platform.apply()).terraform("output", "-json", "handoff"));
  const team = sandbox.stack((stack: any) => {
    stack.node.findChild("aws").profile = "team";
    new SharedCluster(stack, "cluster", { handoff });
  }, "team");
  await team.apply();
  await until("the load balancer", async () => (await balancers("--profile=team")).length === 1);

  await team.destroy();
  expect(await balancers("--profile=team")).toEqual([]);
  expect(await team.state()).toEqual([]);
});
