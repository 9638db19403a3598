import { TerraformOutput } from "cdktf";
import { ControlPlane, HostCluster, Network, VirtualCluster } from "cdktf-virtual-clusters";
import { POOL_TAG } from "../../lib/contracts/tags";
import { DEFAULT_KUBERNETES_VERSION, pinnedImages } from "../../lib/contracts/versions";
import { flannelObjects } from "../../lib/control-plane/nested/objects/flannel";
import { TOOLBOX_IMAGE, type TestCluster, useBootedSandbox } from "../support/boot";
import { nodeClaim } from "../support/platform";
import { samplePath } from "../support/vcluster";

const POD_CIDR = "10.244.0.0/16";

describe("behind PrivateLink", () => {
  const sandbox = useBootedSandbox();
  let imported: TestCluster;
  let vcluster: TestCluster;
  let values: object;

  beforeAll(async () => {
    const deployment = sandbox.stack((stack) => {
      const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
      const network = new Network(stack, "network");
      const props = { host, network, ebsCsi: false, autoscaler: false };
      const fromFile = VirtualCluster.fromVClusterYaml(stack, "imported", {
        ...props,
        cloudController: false,
        path: samplePath("current"),
        controlPlane: ControlPlane.nested(),
      });
      const onVCluster = new VirtualCluster(stack, "vcluster", {
        ...props,
        controlPlane: ControlPlane.vcluster(),
        endpoint: { internal: true },
        // vCluster would bring this, and its stand-in does not.
        manifests: flannelObjects({ images: pinnedImages(DEFAULT_KUBERNETES_VERSION), podCidr: POD_CIDR } as any),
      });
      onVCluster.addNodePool("general", { instanceTypes: ["t3.large"] });
      onVCluster.autoNodes.addDynamicPool("batch");
      const value = [fromFile.kubeconfigCommand, onVCluster.kubeconfigCommand];
      new TerraformOutput(stack, "access", { value });
    });
    const commands: string[] = (await (await deployment.apply()).outputs()).access;
    // People reach an internal endpoint from the host's VPC.
    const [subnetId] = sandbox.host.privateSubnetIds;
    [imported, vcluster] = await Promise.all(commands.map((command) => sandbox.cluster(command, { subnetId })));
    const releases = await deployment.state("helm_release");
    values = JSON.parse(releases.find(({ address }) => address.includes("control-plane_release")).values.values[0]);
  });

  test("a node of a sample's pool becomes Ready on the nested engine, in the file's pod range", async () => {
    const [node] = await imported.ready(1, "nodes");
    expect(node.metadata.labels[POOL_TAG]).toBe("system");
    expect(node.spec.podCIDR).toMatch(/^10\.64\./);
  });

  test("a pool joins an API server that is set up as vCluster's, and its pods reach that by its Service", async () => {
    const [node] = await vcluster.ready(1, "nodes");
    expect(node.metadata.labels[POOL_TAG]).toBe("general");

    const ca = "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt";
    const call = `curl -fsS --max-time 5 --cacert ${ca} https://$KUBERNETES_SERVICE_HOST/version`;
    const readinessProbe = { exec: { command: ["sh", "-c", call] }, periodSeconds: 1, timeoutSeconds: 10 };
    await vcluster.apply({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "client" },
      spec: { containers: [{ name: "client", image: TOOLBOX_IMAGE, readinessProbe }] },
    });
    expect(await vcluster.ready(1, "pods")).toHaveLength(1);
  });

  test("an Auto Node has its way to the API before the Platform's join data runs", async () => {
    const join = "echo answer: $(curl -sSk https://198.18.0.1:6443/readyz 2>&1) >/dev/console";
    const userData = `#cloud-config\n${JSON.stringify({ runcmd: [join] })}`;
    const claim = await nodeClaim(sandbox, values, { instanceType: "t3.large", userData });
    expect(await sandbox.consoleShows(await claim.launch(), /answer: .*\n/)).toContain("answer: ok");
  });
});
