import { TerraformVariable } from "cdktf";
import type { DynamicPoolOptions } from "cdktf-virtual-clusters";
import * as fc from "fast-check";
import { instanceSize } from "../../lib/core/instance-types";
import { planGroups } from "../../lib/nodes/group-plan";
import { ownPool } from "../../lib/vcluster/auto-nodes/as-node-pools";
import { selectTypes } from "../../lib/vcluster/auto-nodes/instance-types";
import { parseQuantity } from "../../lib/core/quantity";
import { resource, synth } from "../support/synth";
import { valuesOf, vcluster } from "../support/vcluster";

const types = (...values: string[]) => [{ property: "instance-type", values }];

describe("Auto Nodes", () => {
  test("pass a pool's settings on in the chart's words", () => {
    const made = vcluster();
    made.cluster.autoNodes.addDynamicPool("batch", {
      requirements: types("m7g.large", "m6i.large"),
      labels: { team: "search" },
      limits: { cpu: 64, nodes: 9 },
      disruption: { consolidationPolicy: "WhenEmpty", budgets: [{ nodes: "20%" }] },
      weight: 7,
    });
    const values = valuesOf(made);
    expect(JSON.parse(/"dynamic":(\[.*?"nodes":"9"}}])/.exec(values)![1])).toEqual([
      {
        name: "batch",
        nodeTypeSelector: [{ property: "instance-type", operator: "In", values: ["m7g.large", "m6i.large"] }],
        nodeLabels: { team: "search" },
        limits: { cpu: "64", nodes: "9" },
        disruption: { consolidationPolicy: "WhenEmpty", budgets: [{ nodes: "20%" }] },
        weight: 7,
      },
    ]);
    expect(Object.keys((made.cluster.autoNodes.node.findChild("launcher") as any).templates)).toEqual([
      "arm64",
      "amd64",
    ]);
  });

  test("take variables for their numbers and durations", () => {
    const made = vcluster();
    const { numberValue, stringValue } = new TerraformVariable(made.stack, "given", {});
    made.cluster.autoNodes.addStaticPool("base", { quantity: numberValue });
    made.cluster.autoNodes.addDynamicPool("batch", { limits: { cpu: numberValue }, expireAfter: stringValue });
    expect(valuesOf(made)).toMatch(/"quantity":var.given.*"expireAfter":var.given.*"cpu":"\${tostring\(var.given\)}"/);
    expect(() => made.cluster.autoNodes.addDynamicPool("c", { requirements: types(stringValue) })).toThrow(
      "requirements is needed at synth",
    );
    const taints = [{ key: stringValue, effect: "NoSchedule" as const }];
    expect(() => made.cluster.autoNodes.addDynamicPool("c", { taints })).toThrow("a taint's key is needed at synth");
  });

  test("are ended by the Platform after the teardown, and before what they need goes", () => {
    const made = vcluster();
    made.cluster.autoNodes.addStaticPool("base", { quantity: 1 });
    const config = synth(made.stack);
    const needs = (path: string) => resource(config, "helm_release", path).depends_on.join(" ");
    expect(needs("demo/teardown")).toContain("platform_registration");
    expect(needs("platform/registration")).toContain("control-plane_release");
    for (const part of ["node-provider", "launcher_role_policy", "default-route"]) {
      expect(needs("demo/control-plane/release")).toContain(part);
    }
  });

  test.each([
    [[], ["t3.large", "t4g.large"]],
    [[{ property: "kubernetes.io/arch", value: "arm64" }], ["t4g.large"]],
    [[{ property: "instance-type", operator: "NotIn", values: ["t3.large"] }], ["t4g.large"]],
    [[{ property: "vcluster.com/node-type", value: "aws-ec2.c7i.large" }], ["c7i.large"]],
  ])("requirements %j leave %j", (requirements: any, expected) => {
    expect(selectTypes(requirements, ["t3.large", "t4g.large"])).toEqual({ instanceTypes: expected, problems: [] });
  });

  test.each<[DynamicPoolOptions | object, string]>([
    [
      { requirements: [{ property: "instance-typ", value: "t3.large" }] },
      'requirements[0].property is "instance-typ", which no EC2 node type has. Did you mean "instance-type"?',
    ],
    [{ requirements: [{ property: "instance-type", operator: "in", value: "t3.large" }] }, 'Did you mean "In"?'],
    [{ requirements: types("large") }, "Write an EC2 instance type"],
    [{ requirements: [{ property: "karpenter.sh/capacity-type", value: "spot" }] }, "leaves none of"],
    [{ limits: { memory: "200GB" } }, 'limits.memory is "200GB". Write a quantity'],
    [{ limits: { memory: "200" } }, "Add a unit"],
    [{ limits: { cpus: 4 } }, 'Did you mean "cpu"?'],
    [{ taints: [{ key: "a", effect: "NoShedule" }] }, 'Did you mean "NoSchedule"?'],
    [{ taints: ["x", "y"].map((value) => ({ key: "a", value, effect: "NoSchedule" })) }, "taints[1] repeats"],
    [
      { requirements: [{ property: "instance-type", values: "t3.large" }] },
      "requirements[0].values is text. Give a list.",
    ],
    [{ labels: { team: "a b" } }, 'labels gives "team" the value "a b"'],
    [{ expireAfter: "30d" }, "Write a duration"],
    [{ disruption: { budgets: [{ nodes: "1", schedule: "@daily" }] } }, "only one of schedule and duration"],
  ])("refuse %j", (options, message) => {
    const { autoNodes } = vcluster().cluster;
    expect(() => autoNodes.addDynamicPool("a", options)).toThrow(message);
  });

  test("as node pools stay within their limits with every group full, and are not needlessly small", async () => {
    const catalog = ["t3.medium", "t3.large", "m6i.large", "m6i.4xlarge", "c7i.xlarge", "r7i.2xlarge"];
    const limits = fc.record({ cpu: fc.nat(400), memoryGiB: fc.nat(1600), nodes: fc.nat(100) });
    await fc.assert(
      fc.property(fc.subarray(catalog, { minLength: 1 }), limits, (chosen, { cpu, memoryGiB, nodes }) => {
        const { options } = ownPool(chosen, { limits: { cpu, memory: `${memoryGiB}Gi`, nodes } });
        const groups = planGroups(options.instanceTypes, 0, options.maxSize!);
        const sizeOf = ({ instanceTypes }) => instanceSize(instanceTypes[0])!;
        const total = (figure: string) => groups.reduce((sum, it) => sum + it.maxSize * sizeOf(it)[figure], 0);
        expect(total("cpus")).toBeLessThanOrEqual(cpu);
        expect(total("memoryGiB")).toBeLessThanOrEqual(memoryGiB);
        expect(options.maxSize).toBeLessThanOrEqual(nodes);
        const smallest = sizeOf(options);
        expect(options.maxSize! > 0).toBe(nodes > 0 && smallest.cpus <= cpu && smallest.memoryGiB <= memoryGiB);
      }),
      { seed: 4 },
    );
  });

  test("as node pools are no larger than a pool can be", () => {
    expect(ownPool(["t3.large"], { limits: { nodes: 20_000 } }).options.maxSize).toBe(10_000);
  });

  test("read quantities as Kubernetes does", () => {
    expect(["500m", "1.5", "1e3", "2k", "1Gi", "1G", "1E", "-1", "1K", "1gi"].map(parseQuantity)).toEqual([
      0.5,
      1.5,
      1000,
      2000,
      2 ** 30,
      1e9,
      1e18,
      undefined,
      undefined,
      undefined,
    ]);
  });
});
