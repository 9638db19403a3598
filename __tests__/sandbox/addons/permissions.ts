// oxlint-disable jest/no-export -- these checks share the deploy of the test file that calls them
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { clusterTags } from "../../../lib/contracts/tags";
import { type Owner, awsCalls } from "../../support/controller-calls";
import { deployedRole, requestTags, resourceTags } from "../../support/iam";
import { ROOT, TEAM_ACCOUNT } from "../../support/sandbox";
import { ACCOUNT, CONTROLLERS, REGION, deployed, out, owner, sandbox, state } from "./platform";

const roleOf = (cluster: string, controller: string) =>
  deployedRole(sandbox, out[cluster].roles[controller].trustedRoleArn);

export function describePermissions() {
  describe("IAM", () => {
    test.each(CONTROLLERS)("%s may make the calls in its source, for its own cluster", async (controller) => {
      const role = await roleOf("payments", controller);
      expect(await role.denied(Object.values(awsCalls(owner("payments"))[controller]).flat())).toEqual([]);
    });

    test.each(CONTROLLERS)("%s may change nothing of another cluster's, account's or region's", async (controller) => {
      const role = await roleOf("payments", controller);
      const own = owner("payments");
      const writes = (it: Owner) => Object.values(awsCalls(it)).flatMap((calls) => calls.writes);
      const elsewhere = [owner("search"), { ...own, region: "us-east-1" }, { ...own, account: TEAM_ACCOUNT }];
      expect(await role.allowed(elsewhere.flatMap(writes))).toEqual([]);
      const others = CONTROLLERS.filter((name) => name !== controller).flatMap((name) => awsCalls(own)[name].writes);
      expect(await role.allowed(others)).toEqual([]);
    });

    test.each(CONTROLLERS)("%s cannot tag or copy its way to another cluster's resources", async (controller) => {
      const claim = {
        ...owner("payments").tags.group,
        ...clusterTags(out.payments.name),
        "ebs.csi.aws.com/cluster": "true",
      };
      const context = { ...resourceTags(clusterTags(out.search.name)), ...requestTags(claim) };
      const attempts = [
        ["ec2:CreateTags", "security-group/sg-1"],
        ["ec2:CreateTags", "volume/vol-1"],
        ["ec2:CreateTags", "instance/i-1"],
        ["ec2:CopyVolumes", "volume/vol-1"],
        ["elasticloadbalancing:AddTags", "loadbalancer/a1"],
        ["elasticloadbalancing:CreateListener", "loadbalancer/net/a1/1"],
        ["autoscaling:CreateOrUpdateTags", "autoScalingGroup:1:autoScalingGroupName/a"],
      ].map(([action, it]) => ({
        action,
        resource: `arn:aws:${action.split(":")[0]}:${REGION}:${ACCOUNT}:${it}`,
        context,
      }));
      const snapshot = { action: "ec2:CreateVolume", resource: `arn:aws:ec2:${REGION}::snapshot/snap-1`, context };
      expect(await (await roleOf("payments", controller)).allowed([...attempts, snapshot])).toEqual([]);
    });

    test("the cloud controller cannot touch its own cluster's endpoint", async () => {
      const { arn, tags } = deployed("aws_lb", "payments");
      const call = { action: "elasticloadbalancing:DeleteLoadBalancer", context: resourceTags(tags) };
      const role = await roleOf("payments", "cloud-controller");
      // As if the nodes were in the host's region.
      expect(await role.may({ ...call, resource: arn.replace("us-east-1", REGION) })).toBe(false);
    });

    test("a node may read its own join secret, use Session Manager and pull images, and no more", async () => {
      const role = await deployedRole(sandbox, out.nodeRole);
      const read = (resource: string) => ({ action: "secretsmanager:GetSecretValue", resource });
      const channels = ["CreateControl", "CreateData", "OpenControl", "OpenData"].map(
        (it) => `ssmmessages:${it}Channel`,
      );
      const repository = `arn:aws:ecr:${REGION}:${ACCOUNT}:repository/shop`;
      const needed = [
        read(out.payments.joinSecret),
        { action: "ssm:UpdateInstanceInformation", resource: `arn:aws:ec2:${REGION}:${ACCOUNT}:instance/i-1` },
        ...[...channels, "ecr:GetAuthorizationToken"].map((action) => ({ action, resource: "*" })),
        ...["ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"].map((action) => ({ action, resource: repository })),
      ];
      expect(await role.denied(needed)).toEqual([]);
      expect(await role.allowed([out.search.joinSecret, out.payments.kubeconfigSecret].map(read))).toEqual([]);
      expect(new Set(role.statements.flatMap((it) => it.Action))).toEqual(new Set(needed.map((it) => it.action)));
    });

    test("the docs list exactly the write actions that some role has on every resource of a kind", async () => {
      const roles = await Promise.all(
        state.filter((it) => it.type === "aws_iam_role").map((it) => deployedRole(sandbox, it.values.arn)),
      );
      const unscoped = roles
        .flatMap((role) => role.statements)
        .filter(
          (it) => it.Effect === "Allow" && !it.Condition && it.Resource.some((arn) => /(^|:[\w-]+\/)\*$/.test(arn)),
        )
        .flatMap((it) => it.Action)
        .filter((action) => !/:(Describe|Get|BatchGet|List)/.test(action));
      const page = readFileSync(join(ROOT, "docs/iam.md"), "utf8");
      const table = page.split(/^## /m).find((section) => section.startsWith("Writes that AWS cannot scope"))!;
      expect(new Set(unscoped)).toEqual(new Set(table.match(/(?<=^\| `)\w+:\w+/gm)));
    });
  });
}
