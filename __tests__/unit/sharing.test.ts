import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformStack } from "cdktf";
import { Network, SharedCluster, VirtualCluster } from "cdktf-virtual-clusters";
import { resources, synth, testStack } from "../support/synth";

const EXAMPLE = join(__dirname, "../../examples/cross-account/handoff.json");
const saved = readFileSync(EXAMPLE, "utf8");
const handoff = JSON.parse(saved);
const account = "210987654321";

const folder = mkdtempSync(join(tmpdir(), "handoff-"));
afterAll(() => rmSync(folder, { recursive: true }));

function file(content: string | Buffer) {
  writeFileSync(join(folder, "handoff.json"), content);
  return join(folder, "handoff.json");
}

function team(source: string | object, network?: object) {
  const stack = new TerraformStack(testStack().app, "team");
  new AwsProvider(stack, "aws");
  const cluster = new SharedCluster(stack, "payments", {
    handoff: source,
    network: network && new Network(stack, "net", network),
  });
  cluster.addNodePool("general", { instanceTypes: ["t3.large"], minSize: 1, maxSize: 1 });
  return synth(stack);
}

function platform(props: object = {}) {
  const { stack, host } = testStack();
  return { stack, cluster: new VirtualCluster(stack, "payments", { host, sharedWith: { account }, ...props }) };
}

test("the platform's stack has no network, and says where pools go", () => {
  const { stack, cluster } = platform();
  expect(resources(synth(stack), "aws_vpc")).toEqual([]);
  expect(() => cluster.addNodePool("general", { instanceTypes: ["t3.large"] })).toThrow(
    "Add them to its SharedCluster.",
  );
});

test("the stored example has every field of today's handoff", () => {
  const fields = (value) =>
    Object.entries(value).flatMap(([key, item]) =>
      item && typeof item === "object" && !Array.isArray(item)
        ? fields(item).map((it) => `${key}.${it}`)
        : item === undefined
          ? []
          : [key],
    );
  expect(fields(platform().cluster.handoff).toSorted()).toEqual(fields(handoff).toSorted());
});

test.each([
  [{ sharedWith: { account: 210987654321 } }, "sharedWith.account is 210987654321. Give it as text, in quotes."],
  [{ sharedWith: { account, adminRoleArns: [] } }, "adminRoleArns is empty"],
  [{ sharedWith: { account, adminRoleArns: ["admins"] } }, `adminRoleArns has "admins". Give the role's ARN`],
  [{ nodes: {} }, "nodes and sharedWith are both given"],
])("%j is refused", (props, message) => {
  expect(() => platform(props)).toThrow(message);
});

test("the team's stack needs no provider but AWS, and no other state", () => {
  const config = team(EXAMPLE);
  expect(Object.keys(config.provider)).toEqual(["aws"]);
  expect(config.data.terraform_remote_state).toBeUndefined();
});

test("a handoff that Windows saved, or one from a release with more fields, reads like a clean one", () => {
  const clean = team(handoff);
  expect(team(file(`\ufeff${saved.replaceAll("\n", "\r\n")}`))).toEqual(clean);
  expect(team({ ...handoff, later: true })).toEqual(clean);
});

test.each<[string, () => string | object, string]>([
  ["a missing file", () => join(folder, "absent.json"), "absent.json cannot be read as JSON in UTF-8: ENOENT"],
  ["UTF-16", () => file(Buffer.from(`\ufeff${saved}`, "utf16le")), "cannot be read as JSON in UTF-8"],
  ["a huge file", () => file(saved.padEnd(70_000)), "it is over 64 KiB"],
  ["all of a stack's outputs", () => ({ handoff: { value: handoff } }), "is not a handoff: it has no version"],
  ["null", () => file("null"), "is not a handoff"],
  ["a later version", () => ({ ...handoff, version: 2 }), "is of version 2, and this release reads up to 1."],
  [
    "a withdrawn share",
    () => platform({ sharedWith: { account, withdrawn: true } }).cluster.handoff!,
    "the share was withdrawn",
  ],
  ["a missing field", () => ({ ...handoff, secrets: {} }), "team/payments: handoff: secrets.joinArn:"],
  [
    "a Terraform expression",
    () => ({ ...handoff, clusterName: '${file("/etc/passwd")}' }),
    "clusterName: expected a name or an ARN",
  ],
])("%s is refused", (_, source, message) => {
  expect(() => team(source())).toThrow(message);
});

test("the team's network must suit the cluster", () => {
  expect(() => team(handoff, { cidr: "10.244.0.0/16" })).toThrow('overlaps podCidr "10.244.0.0/16"');
  expect(() => team(handoff, { region: "eu-west-1" })).toThrow(
    "the handoff is for us-east-1, but the network is in eu-west-1",
  );
});
