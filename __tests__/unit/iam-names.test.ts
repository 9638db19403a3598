import { EksHost, Network, VirtualCluster } from "cdktf-virtual-clusters";
import { resources, synth, testStack } from "../support/synth";

test("every role and instance profile has its region in its name, within IAM's limit, and keeps a deployed one", () => {
  const { stack, host } = testStack();
  const region = "us-isof-south-1";
  const network = new Network(stack, "net", { region, flowLogs: {} });
  new EksHost(stack, "eks", { clusterName: "shared", network });
  const cluster = new VirtualCluster(stack, "long".repeat(20), { host, network, workloadIdentity: true });
  cluster.addNodePool("general", { instanceTypes: ["t3.large"], maxSize: 2 });
  cluster.addServiceAccountRole("app", { namespace: "default", serviceAccount: "app" });

  const config = synth(stack);
  const named = ["aws_iam_role", "aws_iam_instance_profile"].flatMap((type) => resources(config, type));
  expect(named.length).toBeGreaterThan(10);
  for (const { name, lifecycle } of named) {
    // The host's is the provider's.
    expect(name.replace(/\$\{data\.aws_region\..*\}$/, region)).toMatch(/^[a-z][a-z0-9-]{9,47}-us-isof-south-1$/);
    expect(lifecycle.ignore_changes).toEqual(["name"]);
  }
});
