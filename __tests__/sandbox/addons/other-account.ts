// oxlint-disable jest/no-export -- these checks share the deploy of the test file that calls them
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  CreateSecurityGroupCommand,
  CreateVpcCommand,
  DeleteSecurityGroupCommand,
  EC2Client,
} from "@aws-sdk/client-ec2";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformStack } from "cdktf";
import { ControllerRoles } from "cdktf-virtual-clusters";
import { clusterTags } from "../../../lib/contracts/tags";
import { freePort } from "../../../programs/sandbox/processes";
import { awsCalls } from "../../support/controller-calls";
import { Principal, deployedRole } from "../../support/iam";
import { runPod } from "../../support/pods";
import { TEAM_ACCOUNT } from "../../support/sandbox";
import { ACCOUNT, CONTROLLERS, REGION, out, owner, podOf, sandbox, state } from "./platform";

export function describeOtherAccount() {
  describe("with the nodes in another account", () => {
    const teamRole = (controller: string) => deployedRole(sandbox, out.remote[controller].roleName, TEAM_ACCOUNT);
    beforeAll(async () => {
      const { team } = sandbox.app((app) => {
        const stack = new TerraformStack(app, "team");
        new AwsProvider(stack, "aws", { profile: "team", region: REGION });
        new ControllerRoles(stack, "controllers", { clusterName: "remote", region: REGION, roles: out.remote });
      });
      await team.apply();
    });

    test.each(CONTROLLERS)(
      "%s may assume its agreed role, which no one else may, and do nothing else",
      async (name) => {
        const [own, agreed] = await Promise.all([
          deployedRole(sandbox, out.remote[name].trustedRoleArn),
          teamRole(name),
        ]);
        const calls = ["sts:AssumeRole", "sts:TagSession"].map((action) => ({
          action,
          resource: agreed.arn,
          resourcePolicy: agreed.trust,
        }));
        expect(await own.denied(calls)).toEqual([]);
        expect(own.statements.map((it) => it.Resource)).toEqual([[agreed.arn]]);
        expect(await Principal.administrator(ACCOUNT).allowed(calls)).toEqual([]);
      },
    );

    test.each(CONTROLLERS)("the agreed role lets %s make its calls there", async (name) => {
      const there = JSON.parse(
        JSON.stringify({ ...owner("payments"), account: TEAM_ACCOUNT }).replaceAll(out.payments.name, "remote"),
      );
      const role = await teamRole(name);
      expect(await role.denied(Object.values(awsCalls(there)[name]).flat())).toEqual([]);
      expect(await role.allowed(awsCalls({ ...owner("search"), account: TEAM_ACCOUNT })[name].writes)).toEqual([]);
    });

    test("the platform's deploy does not wait for the controllers", () => {
      const waits = state.filter(
        (it) => it.type === "kubernetes_deployment_v1" && it.address.includes("remote-addons"),
      );
      expect(waits.map((it) => it.values.wait_for_rollout)).toEqual([false, false, false]);
    });

    test("the cloud controller's pod waits for the team's VPC, and has the controller restarted when it is replaced", async () => {
      const pod = await podOf("remote", "cloud-controller");
      const [file, port] = [join(sandbox.folder(), "cloud.conf"), await freePort()];
      const start = (container) => {
        const watch = { ...JSON.parse(container.command.at(-1)), file, listen: { port, host: "127.0.0.1" } };
        const volumeMounts = container.volumeMounts.filter((it) => it.name !== "config");
        const command = container.command.with(-1, JSON.stringify(watch));
        return runPod(sandbox, "remote", { ...pod, containers: [{ ...container, command, volumeMounts }] });
      };
      const ec2 = sandbox.client(EC2Client, { account: TEAM_ACCOUNT, region: REGION });
      async function deployNodes() {
        const VpcId = (await ec2.send(new CreateVpcCommand({ CidrBlock: "10.1.0.0/16" }))).Vpc!.VpcId;
        const Tags = Object.entries(clusterTags("remote")).map(([Key, Value]) => ({ Key, Value }));
        const group = { VpcId, GroupName: "nodes", Description: "nodes" };
        const create = new CreateSecurityGroupCommand({
          ...group,
          TagSpecifications: [{ ResourceType: "security-group", Tags }],
        });
        const { GroupId } = await ec2.send(create);
        return { VpcId, remove: () => ec2.send(new DeleteSecurityGroupCommand({ GroupId })) };
      }

      const waiting = await start(pod.initContainers[0]);
      await waiting.logs(/waiting for the stack/);
      const first = await deployNodes();
      expect(await waiting.exit).toBe(0);
      const role = (await teamRole("cloud-controller")).arn;
      expect(readFileSync(file, "utf8")).toContain(`VPC = ${first.VpcId}\nRoleARN = ${role}\n`);

      const probe = async (vpcId?: string) => {
        const following = await start(pod.containers[1]);
        await following.logs(new RegExp(`the nodes are in ${vpcId}`));
        return fetch(`http://127.0.0.1:${port}/`).finally(following.stop);
      };
      expect((await probe(first.VpcId)).status).toBe(200);
      await first.remove();
      const second = await deployNodes();
      expect((await probe(second.VpcId).finally(second.remove)).status).toBe(503);
      expect(readFileSync(file, "utf8")).toContain(`VPC = ${second.VpcId}\n`);
    });
  });
}
