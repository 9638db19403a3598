/** One cluster goes through every Kubernetes version that can be chosen, under a writer that a webhook guards. */
import { TerraformOutput } from "cdktf";
import { HostCluster, type KubernetesVersion, VirtualCluster } from "cdktf-virtual-clusters";
import { isReady, type TestCluster, useBootedSandbox } from "../support/boot";
import { type Deployment, until } from "../support/sandbox";
import { installWebhook, WEBHOOK_PODS, writingThrough } from "../support/webhook";

/** Each is a release that the sandbox has itself, and not one near it. */
const [FIRST, ...STEPS] = ["1.33.4", "1.34.3", "1.35.11", "1.36.3", "1.36.8", "1.37.3"] as const;

const sandbox = useBootedSandbox();
let deployment: Deployment;
let cluster: TestCluster;
let namespace: string;

const code = (kubernetesVersion: KubernetesVersion) => (stack) => {
  const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
  const made = new VirtualCluster(stack, "ladder", { host, kubernetesVersion, autoscaler: false });
  made.addNodePool("general", { instanceTypes: ["t3.large"], minSize: 2, maxSize: 2 });
  namespace = made.clusterName;
  new TerraformOutput(stack, "command", { value: made.kubeconfigCommand });
};

beforeAll(async () => {
  await sandbox.boot.addKubernetes(FIRST);
  deployment = await sandbox.stack(code(FIRST)).apply();
  cluster = await sandbox.cluster((await deployment.outputs()).command);
  await cluster.runs(`v${FIRST}`, 2);
  await installWebhook(cluster);
});

test.each(STEPS)("to %s, a writer that retries once sees no failure", async (version) => {
  await sandbox.boot.addKubernetes(version);
  const { written, failures, lost } = await writingThrough(cluster, async () => {
    await deployment.synth(code(version)).apply();
    await cluster.runs(`v${version}`, 2);
    await cluster.ready(2, ...WEBHOOK_PODS);
  });

  expect({ failures, lost }).toEqual({ failures: [], lost: [] });
  expect(written).toBeGreaterThan(0);
  expect(JSON.parse(await cluster.kubectl("get", "--raw=/version")).gitVersion).toBe(`v${version}`);
  // `kubectl wait` would fail when a pod of a node that has gone is collected.
  await until("the system's pods to be Ready", async () => {
    const { items } = await cluster.get("pods", "--namespace=kube-system");
    return items.every(({ status }) => status.conditions?.some(isReady));
  });
  await sandbox.kubectl("wait", `--namespace=${namespace}`, "--for=condition=Available", "deployments", "--all");
});
