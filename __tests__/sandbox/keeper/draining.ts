// oxlint-disable jest/no-export -- these checks share the deploy of the test file that calls them
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  AutoScalingClient,
  CreateAutoScalingGroupCommand,
  CreateLaunchConfigurationCommand,
  DescribeAutoScalingGroupsCommand,
  PutLifecycleHookCommand,
  TerminateInstanceInAutoScalingGroupCommand,
} from "@aws-sdk/client-auto-scaling";
import { DRAIN_HOOK } from "../../../lib/contracts/node-pools";
import { POOL_TAG, clusterTags } from "../../../lib/contracts/tags";
import { drainStep } from "../../../programs/keeper/drain/evict";
import { type BareKeeper, runCommand } from "../../support/keeper";
import { until } from "../../support/sandbox";

/** Tests of a node that its group removes, for a keeper that runs. */
export function describeDraining(keeper: BareKeeper) {
  describe("a node that its group removes", () => {
    const { sandbox, region } = keeper;
    const PODS = "/api/v1/namespaces/default/pods";
    const BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
    const autoScaling = () => sandbox.client(AutoScalingClient, { region });
    const node = () => keeper.virtual.api.get<any>("/api/v1/nodes/simulated");
    const running = async () =>
      (await keeper.virtual.api.list(PODS, { fieldSelector: "status.phase=Running" })).map(
        (it) => it.metadata.labels!.app,
      );
    const instances = async (group) => {
      const { AutoScalingGroups } = await autoScaling().send(
        new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [group] }),
      );
      return AutoScalingGroups![0].Instances!;
    };
    const remove = (InstanceId) =>
      autoScaling().send(
        new TerminateInstanceInAutoScalingGroupCommand({ InstanceId, ShouldDecrementDesiredCapacity: true }),
      );

    async function addGroup(name: string, size: number) {
      const group = { AutoScalingGroupName: name, LaunchConfigurationName: name };
      const Tags = Object.entries({ ...clusterTags(name), [POOL_TAG]: "general" }).map(([Key, Value]) => ({
        Key,
        Value,
        PropagateAtLaunch: true,
      }));
      await autoScaling().send(
        new CreateLaunchConfigurationCommand({ ...group, ImageId: "ami-1", InstanceType: "t3.large" }),
      );
      const sizes = { MinSize: 0, MaxSize: 2, DesiredCapacity: size };
      await autoScaling().send(
        new CreateAutoScalingGroupCommand({ ...group, ...sizes, AvailabilityZones: [`${region}a`], Tags }),
      );
      const hook = {
        LifecycleHookName: DRAIN_HOOK,
        LifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING",
        HeartbeatTimeout: 300,
      };
      await autoScaling().send(new PutLifecycleHookCommand({ ...group, ...hook }));
      return (await instances(name)).map((it) => it.InstanceId);
    }

    let joined: string;
    beforeAll(async () => {
      const { api } = keeper.virtual;
      const pod = (app) => ({
        metadata: { name: app, labels: { app } },
        spec: { containers: [{ name: app, image: app }] },
      });
      const selector = (app) => ({ matchLabels: { app } });
      const agent = { metadata: { name: "agent" }, spec: { selector: selector("agent"), template: pod("agent") } };
      Object.assign(agent.spec.template.spec, { tolerations: [{ operator: "Exists" }] });
      await api.create("/apis/apps/v1/namespaces/default/daemonsets", agent);
      await api.create(BUDGETS, {
        metadata: { name: "all" },
        spec: { minAvailable: 1, selector: selector("guarded") },
      });
      for (const app of ["free", "guarded"]) await api.create(PODS, pod(app));
      await until("three pods", async () => (await running()).length === 3);
      [joined] = (await addGroup(keeper.name, 2)) as string[];
      await api.merge("/api/v1/nodes/simulated", { spec: { providerID: `aws:///${region}a/${joined}` } });
      const conditions = [{ type: "Ready", status: "True" }];
      await api.merge("/api/v1/nodes/simulated/status", { status: { conditions } });
    });

    test("is counted by status until then", async () => {
      expect(await runCommand(sandbox, "status", keeper.name, `--region=${region}`)).toEqual({
        status: 2,
        text: expect.stringMatching(/problem +pool general +1 of 2 Ready \(0 to 2\)/),
      });
    });

    test("is held, with heartbeats, while a budget forbids an eviction; one that never joined goes at once", async () => {
      const [neighbour] = await addGroup("neighbour", 1);
      for (const { InstanceId } of await instances(keeper.name)) await remove(InstanceId);
      await remove(neighbour);
      await keeper.pod.logs(/waits for: default\/guarded stays: [^;\n]*disruption budget\.\n/);
      expect(await running()).toEqual(["agent", "guarded"]);
      expect((await node()).spec.unschedulable).toBe(true);
      expect(await instances(keeper.name)).toMatchObject([{ InstanceId: joined, LifecycleState: "Terminating:Wait" }]);
      expect(await instances("neighbour")).toMatchObject([{ LifecycleState: "Terminating:Wait" }]);
      const calls = readFileSync(join(sandbox.record.folder, "logs", "aws.log"), "utf8");
      expect(calls).toContain("200 autoscaling RecordLifecycleActionHeartbeat");
    });

    test("is not held past the timeout, or once it is dead", async () => {
      expect(await drainStep(keeper.virtual.api, await node(), 600)).toHaveLength(1);
      expect(await drainStep(keeper.virtual.api, await node(), 0)).toEqual([]);
      const conditions = [{ type: "Ready", status: "Unknown", lastTransitionTime: "2020-01-01T00:00:00Z" }];
      expect(await drainStep(keeper.virtual.api, { ...(await node()), status: { conditions } }, 600)).toEqual([]);
    });

    test("goes once its last pod has, but for a DaemonSet's", async () => {
      await keeper.virtual.api.delete(`${BUDGETS}/all`);
      await until("the instance to end", async () => (await instances(keeper.name)).length === 0);
      expect(await running()).not.toContain("guarded");
      expect(await node()).toBeUndefined();
    });
  });
}
