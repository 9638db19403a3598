import { TerraformVariable } from "cdktf";
import { ControlPlane, VirtualCluster } from "cdktf-virtual-clusters";
import { Principal } from "../support/iam";
import { resource, synth, testStack } from "../support/synth";

const ECR = "123456789012.dkr.ecr.eu-west-1.amazonaws.com";
const mirrors = {
  "registry.k8s.io": `${ECR}/kubernetes`,
  "ghcr.io": `${ECR}/github/`,
  "public.ecr.aws": `${ECR}/ecr-public`,
};
const ACTIONS = ["ecr:BatchImportUpstreamImage", "ecr:CreateRepository"];

function build(images: (variable: string) => object) {
  const { stack, host } = testStack();
  const { stringValue } = new TerraformVariable(stack, "value", {});
  const cluster = new VirtualCluster(stack, "payments", { host, images: images(stringValue) });
  cluster.addNodePool("general", { instanceTypes: ["t3.large"], minSize: 1, maxSize: 1 });
  const config = synth(stack);
  const { policy } = resource(config, "aws_iam_role_policy", "pool-general");
  const statement = /\{"Effect":"Allow","Action":\["ecr:BatchImport.*?\]\}/.exec(policy)?.[0];
  return { config, imports: statement?.replaceAll(/\$\{data\.aws_partition.*?\}/g, "aws") };
}

test("each registry has its own mirror, or else the common one", () => {
  const all = JSON.stringify(build(() => ({ mirrors })).config);
  for (const image of ["kubernetes/pause:", "github/flannel-io/flannel:", "ecr-public/docker/library/node:"]) {
    expect(all).toContain(`${ECR}/${image}`);
  }
  expect(all).not.toMatch(/registry\.k8s\.io|ghcr\.io|public\.ecr\.aws/);

  const some = JSON.stringify(build(() => ({ mirror: "all.example", mirrors: { "ghcr.io": "one.example" } })).config);
  expect(some).toContain("all.example/pause:");
  expect(some).toContain("one.example/flannel-io/flannel:");
});

test.each([
  [{ "ghcr.io": "https://a.example" }, 'images.mirrors["ghcr.io"] "https://a.example" has a scheme.'],
  [{ "docker.io": "a.example" }, 'images.mirrors["docker.io"] is not a known key.'],
])("%j is refused", (given, message) => {
  expect(() => build(() => ({ mirrors: given }))).toThrow(message);
});

test("nodes may import every image that runs in the cluster into ECR, and no other", async () => {
  const { config, imports } = build(() => ({ mirrors }));
  const node = new Principal("arn:aws:iam::123456789012:role/node", [
    { Version: "2012-10-17", Statement: [JSON.parse(imports!)] },
  ]);
  const { objects } = resource(config, "kubernetes_secret_v1", "keeper/keeper-secret").data;
  const used = new Set([...objects.match(/(?<=amazonaws\.com\/)[\w/-]+(?=:)/g), "kubernetes/pause"]);
  const calls = (repository: string, place = "eu-west-1:123456789012") =>
    ACTIONS.map((action) => ({ action, resource: `arn:aws:ecr:${place}:repository/${repository}`, unchecked: true }));

  expect(used).toContain("github/flannel-io/flannel");
  expect(await node.denied([...used].flatMap((it) => calls(it)))).toEqual([]);
  expect(await node.allowed([...calls("shop"), ...calls("kubernetes/pause", "us-east-1:123456789012")])).toEqual([]);
}, 60_000);

test("that holds for one mirror and for a Terraform value, but not outside ECR", () => {
  const imports = (mirror: (variable: string) => string) => build((it) => ({ mirror: mirror(it) })).imports;
  expect(imports(() => ECR)).toContain("ecr:eu-west-1:123456789012:repository/*pause");
  expect(imports((it) => `${it}.dkr.ecr.eu-west-1.amazonaws.com/a`)).toContain("ecr:eu-west-1:${var.value}:");
  expect(imports((it) => it)).toContain("ecr:*:*:repository/*pause");
  expect(imports(() => "registry.example.org")).toBeUndefined();
});

test("vCluster's chart takes one registry, so mirrors alone are refused", () => {
  const { stack, host } = testStack();
  const props = { host, controlPlane: ControlPlane.vcluster(), images: { mirrors: { "ghcr.io": "example.org" } } };
  expect(() => new VirtualCluster(stack, "a", props)).toThrow("Give images.mirror too.");
});
