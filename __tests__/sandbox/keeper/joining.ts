// oxlint-disable jest/no-export -- these checks share the deploy of the test file that calls them
import {
  AutoScalingClient,
  CreateAutoScalingGroupCommand,
  DescribeAutoScalingGroupsCommand,
  PutLifecycleHookCommand,
  StartInstanceRefreshCommand,
  UpdateAutoScalingGroupCommand,
} from "@aws-sdk/client-auto-scaling";
import {
  CreateLaunchTemplateCommand,
  CreateLaunchTemplateVersionCommand,
  EC2Client,
  ModifyLaunchTemplateCommand,
  StopInstancesCommand,
} from "@aws-sdk/client-ec2";
import { JOIN_HOOK } from "../../../lib/contracts/node-pools";
import { POOL_TAG, clusterTags } from "../../../lib/contracts/tags";
import { type BareKeeper, runCommand } from "../../support/keeper";
import { until } from "../../support/sandbox";

/** Tests of a pool whose template cannot join, for a keeper that runs. */
export function describeJoining(keeper: BareKeeper) {
  describe("a refresh whose instances do not join", () => {
    const { sandbox, region } = keeper;
    const group = { AutoScalingGroupName: "broken" };
    const template = { LaunchTemplateName: "broken" };
    const LaunchTemplateData = { ImageId: "ami-1", InstanceType: "t3.large" } as const;
    const autoScaling = () => sandbox.client(AutoScalingClient, { region });
    const ec2 = () => sandbox.client(EC2Client, { region });
    const instances = async () => {
      const found = await autoScaling().send(
        new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: ["broken"] }),
      );
      return found.AutoScalingGroups![0].Instances!;
    };
    const status = async () => (await runCommand(sandbox, "status", keeper.name, `--region=${region}`)).text;

    async function changeTemplate(Version: string) {
      await ec2().send(new CreateLaunchTemplateVersionCommand({ ...template, LaunchTemplateData }));
      await ec2().send(new ModifyLaunchTemplateCommand({ ...template, DefaultVersion: Version }));
      await autoScaling().send(
        new UpdateAutoScalingGroupCommand({ ...group, LaunchTemplate: { ...template, Version } }),
      );
    }

    /** Starts a refresh, and gives the instance that it launches. */
    async function refresh() {
      await until("the last refresh to end", () =>
        autoScaling()
          .send(new StartInstanceRefreshCommand(group))
          .catch(() => undefined),
      );
      const held = async () => (await instances()).find((it) => it.LifecycleState === "Pending:Wait")?.InstanceId;
      return (await until("a new instance", held))!;
    }

    let good: string;
    const onlyTheGoodOne = async () => {
      await until("the new instance to end", async () => (await instances()).length === 1);
      expect(await instances()).toMatchObject([{ InstanceId: good, LifecycleState: "InService" }]);
    };

    beforeAll(async () => {
      await ec2().send(new CreateLaunchTemplateCommand({ ...template, LaunchTemplateData }));
      const Tags = Object.entries({ ...clusterTags(keeper.name), [POOL_TAG]: "broken" }).map(([Key, Value]) => ({
        Key,
        Value,
      }));
      const place = { AvailabilityZones: [`${region}a`], LaunchTemplate: { ...template, Version: "1" } };
      await autoScaling().send(new CreateAutoScalingGroupCommand({ ...group, ...place, MinSize: 1, MaxSize: 1, Tags }));
      const hook = {
        LifecycleTransition: "autoscaling:EC2_INSTANCE_LAUNCHING",
        HeartbeatTimeout: 1800,
        DefaultResult: "ABANDON",
      };
      await autoScaling().send(new PutLifecycleHookCommand({ ...group, ...hook, LifecycleHookName: JOIN_HOOK }));
      good = (await instances())[0].InstanceId!;
      await changeTemplate("2");
    });

    test("loses an instance as soon as that powers off", async () => {
      const id = await refresh();
      expect(await status()).toMatch(/ok +group broken +1 of 2 instances are outdated; a refresh is replacing them/);
      await ec2().send(new StopInstancesCommand({ InstanceIds: [id] }));
      await keeper.pod.logs(new RegExp(`${id}: abandoned, since it gave up`));
      await onlyTheGoodOne();
    });

    test("loses one that is still trying as soon as the template is corrected, and status shows what is left", async () => {
      const id = await refresh();
      await changeTemplate("3");
      await keeper.pod.logs(new RegExp(`${id}: abandoned, since its template was replaced`));
      await onlyTheGoodOne();
      const [, command] = /problem +group broken +1 of 1 instances are outdated; no refresh .* Start one: (.*)/.exec(
        await status(),
      )!;
      expect(await sandbox.run(["sh", "-c", command])).toContain("InstanceRefreshId");
    });
  });
}
