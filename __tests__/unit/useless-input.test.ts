/** Input that has the right types, and would still not do what its author meant. */
import { Testing } from "cdktf";
import { ControlPlane, NodeImage, Role, SharedCluster, VirtualCluster } from "cdktf-virtual-clusters";
import { resource, synth, testStack } from "../support/synth";

const small = { instanceTypes: ["t3.large"] };
const taints = (key: string, effect = "NoSchedule"): any => [{ key, effect }];

function build(props: object, add: (cluster: VirtualCluster) => unknown = () => undefined) {
  const { stack, host } = testStack();
  add(new VirtualCluster(stack, "c", { host, ...props }));
  return synth(stack);
}

describe("a pods' range of four nodes", () => {
  const podCidr = "10.244.0.0/22";
  const onVCluster = { podCidr, controlPlane: ControlPlane.vcluster() };

  test.each<[string, object, (cluster: VirtualCluster) => unknown]>([
    ["a pool of six", { podCidr }, (it) => it.addNodePool("a", { ...small, minSize: 6 })],
    [
      "pools that leave no range for a replacement",
      { podCidr },
      (it) => ["a", "b"].map((id) => it.addNodePool(id, { ...small, minSize: 2 })),
    ],
    ["five machines", { podCidr }, (it) => [..."abcde"].map((id) => it.addMachineClass(id).addMachine(id))],
    ["five Auto Nodes", onVCluster, (it) => it.autoNodes.addStaticPool("a", { quantity: 5 })],
  ])("refuses %s", (_, props, add) => {
    expect(() => build(props, add)).toThrow(`podCidr "${podCidr}" has ranges for 4 nodes`);
  });

  test("stops the autoscaler at three", () => {
    const config = build({ podCidr }, (it) => it.addNodePool("a", { ...small, minSize: 3, maxSize: 9 }));
    const [{ command }] = resource(config, "kubernetes_deployment_v1", "autoscaler").spec.template.spec.container;
    expect(command).toContain("--max-nodes-total=3");
  });

  test("does not bound another pod network", () => {
    const config = build({ podCidr, cni: "none" }, (it) => it.addNodePool("a", { ...small, minSize: 6 }));
    expect(JSON.stringify(config)).not.toContain("max-nodes-total");
  });
});

test("a GPU needs a word about its driver", () => {
  const instanceTypes = ["g5.xlarge"];
  const problem = "the default image has no driver for the GPU of g5.xlarge";
  expect(() => build({}, (it) => it.addNodePool("a", { instanceTypes }))).toThrow(problem);
  const requirements = [{ property: "instance-type", values: instanceTypes }];
  const controlPlane = ControlPlane.vcluster();
  expect(() => build({ controlPlane }, (it) => it.autoNodes.addDynamicPool("a", { requirements }))).toThrow(problem);
  for (const driver of [{ image: NodeImage.ubuntu() }, { preJoinCommands: ["install-driver"] }])
    expect(() => build({}, (it) => it.addNodePool("a", { instanceTypes, ...driver }))).not.toThrow();
});

test("some node must take CoreDNS", () => {
  const pools =
    (...all: object[]) =>
    () =>
      build({}, (it) => all.map((options, index) => it.addNodePool(`p${index}`, { ...small, ...options })));
  expect(pools({ taints: taints("a") }, { taints: taints("b", "NoExecute") })).toThrow("keeps CoreDNS off it");
  expect(pools({ taints: taints("a") }, {})).not.toThrow();
  for (const harmless of [
    taints("CriticalAddonsOnly"),
    taints("a", "PreferNoSchedule"),
    taints("node.cilium.io/agent-not-ready"),
  ])
    expect(pools({ taints: harmless })).not.toThrow();
});

test.each([ControlPlane.nested(), ControlPlane.vcluster()])(
  "a backup interval has its effect with no store",
  (controlPlane) => {
    const { spec } = resource(build({ controlPlane, backupIntervalMinutes: 15 }), "kubernetes_cron_job_v1", "backups");
    expect(spec.schedule).toMatch(/^\S+\/15 \*/);
  },
);

test.each([
  [{ "aws:owner": "a" }, "whose prefix is reserved"],
  [{ "virtual-clusters/cluster": "other" }, "whose prefix is reserved"],
  [{ Team: "R&D" }, 'tags has "Team" with a character that IAM and S3 refuse'],
  [{ ["k".repeat(129)]: "a" }, "a key of 129 characters"],
  [Object.fromEntries(Array.from({ length: 41 }, (_, index) => [`k${index}`, "a"])), "tags has 41 tags"],
])("tags that AWS would refuse, or that claim a resource: %#", (tags, problem) => {
  expect(() => build({ tags })).toThrow(problem);
});

test("role defaults that cannot work", () => {
  const { stack } = testStack();
  expect(() => Role.setDefaults(stack, { path: "platform", permissionsBoundary: "boundary" })).toThrow(
    /permissionsBoundary is "boundary".*\n.*path is "platform"/,
  );
  new SharedCluster(stack, "team", { handoff: "examples/cross-account/handoff.json" });
  Role.setDefaults(stack, { path: "/team/" });
  expect(() => Testing.synth(stack)).toThrow("by an ARN that has no path");
});
