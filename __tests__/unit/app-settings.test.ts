/** What the app around a cluster decides: how it is written out, whom it signs in as, and which stack has what. */
import { AwsProvider, type AwsProviderConfig } from "@cdktf/provider-aws/lib/provider";
import { App, TerraformStack, TerraformVariable } from "cdktf";
import { HostCluster, Network, Role, SharedCluster, VirtualCluster } from "cdktf-virtual-clusters";
import { packagePath } from "../../lib/contracts/package-path";
import { resource, resources, synth, testStack } from "../support/synth";

describe("HCL output", () => {
  const { outdir } = testStack().app;
  const hclStack = () => {
    const stack = new TerraformStack(new App({ outdir, hclOutput: true }), "test");
    new AwsProvider(stack, "aws");
    return stack;
  };

  test("is refused with the reason", () => {
    const stack = hclStack();
    expect(() => {
      new VirtualCluster(stack, "payments", { host: HostCluster.fromEks(stack, "host", { clusterName: "a" }) });
    }).toThrow(/^test: this app is synthesized as HCL, .* Leave out --hcl/);
  });

  test.each<[string, (stack: TerraformStack) => unknown]>([
    ["a network", (stack) => new Network(stack, "network", { region: "us-east-1" })],
    ["a role", (stack) => new Role(stack, "role", { roleName: "a", trust: [] })],
  ])("is refused for %s alone", (_, add) => {
    const stack = hclStack();
    expect(() => {
      add(stack);
      stack.toHclTerraform();
    }).toThrow("this app is synthesized as HCL");
  });
});

describe("the AWS provider's roles", () => {
  const chain = { assumeRole: [{ roleArn: "arn:first" }, { roleArn: "arn:last", externalId: "a" }] };

  function providerStack(config: (stack: TerraformStack) => AwsProviderConfig) {
    const stack = new TerraformStack(testStack().app, "signed");
    new AwsProvider(stack, "aws", config(stack));
    return stack;
  }

  test.each<[string, (stack: TerraformStack) => AwsProviderConfig]>([
    ["a chain of 2 roles in assumeRole and an externalId in assumeRole", () => chain],
    ["an externalId in assumeRole", () => ({ assumeRole: chain.assumeRole.slice(1) })],
    ["assumeRoleWithWebIdentity", () => ({ assumeRoleWithWebIdentity: [{ roleArn: "arn:role" }] })],
    ["an assumeRole that only Terraform knows", (it) => ({ assumeRole: new TerraformVariable(it, "roles", {}).value })],
  ])("are refused where get-token cannot follow: %s", (obstacle, config) => {
    const stack = providerStack(config);
    HostCluster.fromEks(stack, "host", { clusterName: "platform" });
    expect(() => synth(stack)).toThrow(`signed/host: the AWS provider has ${obstacle}, but`);
    expect(() => synth(stack)).toThrow("Move the roles to profiles in ~/.aws/config");
  });

  test("do not matter to a host with a role of its own", () => {
    const stack = providerStack(() => chain);
    HostCluster.fromEks(stack, "host", { clusterName: "platform", roleArn: "arn:own" });
    expect(synth(stack).provider.kubernetes[0].exec[0].args.slice(-2)).toEqual(["--role-arn", "arn:own"]);
  });

  test("are refused in a team's stack too, whose destroy could not sign in", () => {
    const stack = providerStack(() => chain);
    new SharedCluster(stack, "team", { handoff: packagePath("examples/cross-account/handoff.json") });
    expect(() => synth(stack)).toThrow("the AWS provider has a chain of 2 roles");
  });
});

describe("a pool's role from another stack", () => {
  function twoStacks() {
    const { app, stack, host } = testStack();
    const other = testStack("roles", app).stack;
    const cluster = new VirtualCluster(stack, "payments", { host });
    const addPool = (role) => cluster.addNodePool("a", { instanceTypes: ["t3.large"], minSize: 1, maxSize: 1, role });
    return { app, stack, other, addPool };
  }

  test.each<[string, (stack: TerraformStack) => unknown]>([
    ["made", (stack) => new Role(stack, "role", { trust: [] })],
    ["looked up", (stack) => Role.fromName(stack, "role", "nodes")],
  ])("is refused with the remedy if it is %s there", (_, role) => {
    const { other, addPool } = twoStacks();
    expect(() => addPool(role(other))).toThrow(/role belongs to the stack "roles", .* Give role: Role\.fromName\(/);
  });

  test("works by that remedy", () => {
    const { app, stack, other, addPool } = twoStacks();
    addPool(Role.fromName(stack, "node-role", new Role(other, "role", { trust: [] }).roleName));
    app.synth();
    expect([stack, other].map((it) => it.dependencies.map(({ node }) => node.id))).toEqual([["roles"], []]);
    expect(resource(stack.toTerraform(), "aws_iam_role_policy", "node-role").role).toContain("terraform_remote_state");
    expect(resources(other.toTerraform(), "aws_iam_role_policy")).toEqual([]);
  });
});
