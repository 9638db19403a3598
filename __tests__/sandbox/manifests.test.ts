/** Manifests, as real kubectl reads them, real Terraform packs them, and a real API server takes them. */
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { TerraformOutput, TerraformVariable } from "cdktf";
import { HostCluster, Manifests, VirtualCluster } from "cdktf-virtual-clusters";
import { writeFiles } from "../support/folders";
import { useSandbox } from "../support/sandbox";

const sandbox = useSandbox();

const note = (name: string, data: object) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data });
const file = (text: string) => join(writeFiles(sandbox.folder(), { "a.yaml": text }), "a.yaml");

test("values mean what they mean to kubectl", async () => {
  const scalars =
    `yes No oN off y N TRUE tRue ~ null Null nULL 0644 0o644 089 0x1F 0b11 1_000 +1 -0 -0x10 1.10 1. .5 1e3
    1E+3 1e999 1.2.3 1:30 12:30:45 2001-12-14 2001-12-14T21:59:43Z _1 = 500m 0x 00 "yes" '0644'`.split(/\s+/);
  const text = `apiVersion: example.org/v1
kind: Values
metadata: { name: a, labels: { a: b } }
scalars:
${scalars.map((it) => `  - ${it}`).join("\n")}
tagged: [!!str 1, !!int "2", !!float 3.5, !!binary aGk=]
keys: { on: a, 1: b, 0x10: c, 1.5: d, twice: 1, twice: 2 }
base: &base { a: 1, b: 1 }
after: { <<: *base, a: 2 }
before: { a: 2, <<: *base }
several: { <<: [{ a: 3 }, *base] }
folded: >-
  a
  b
last: |
  no line break`;
  const path = file(text);
  const theirs = await sandbox.kubectl("label", "--local", "--overwrite", "--filename", path, "--output=json", "a=b");
  expect(Manifests.fromFile(path)).toEqual([JSON.parse(theirs)]);
});

test("what kubectl get prints can be applied elsewhere", async () => {
  const kubectl = (line: string) => sandbox.kubectl(...line.split(" "));
  await Promise.all(["first", "second"].map((name) => kubectl(`create namespace ${name}`)));
  for (const what of ["service clusterip a --tcp=80", "job a --image=a", "deployment a --image=a"]) {
    await kubectl(`create ${what} --namespace=first`);
  }
  const printed = await kubectl("get service,job,deployment --namespace=first --output=yaml --show-managed-fields");
  const items = Manifests.fromYaml(printed.replaceAll("namespace: first", "namespace: second"));
  const list = file(JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  const applied = await kubectl(`apply --server-side --output=name --filename=${list}`);
  expect(applied.trim().split("\n")).toEqual(["service/a", "job.batch/a", "deployment.apps/a"]);
});

describe("Terraform", () => {
  const UNICODE = ["cafe\u0301", "\n\u0303", "\\\u0301", "\u212b", "\u1100\u1161", "\ufdd00041", "😀\ufe0f ${a}"];
  const LOOKALIKES = [
    "${TfToken[TOKEN.0]}",
    "$${TfToken[TOKEN.99999999]} #{TfToken[TOKEN.1]} &{TfToken[TOKEN.2]} ${TfToken[ {TfToken[a]}",
    "-1.8881545897087626e+289",
    "${var.value} %{ if true }",
  ];
  const data = (texts: string[]) => Object.fromEntries(texts.map((it) => [it, it]));
  const written = [note("code", data(UNICODE)), note("file", data([...UNICODE, ...LOOKALIKES]))];
  let deployment;

  beforeAll(() => {
    deployment = sandbox.stack((stack) => {
      const { stringValue } = new TerraformVariable(stack, "value", { type: "string" });
      const manifests = [written[0], ...Manifests.fromFile(file(JSON.stringify(written[1])))];
      const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
      const cluster = new VirtualCluster(stack, "payments", { host, manifests });
      cluster.addManifests(note("variable", { a: stringValue }));
      const secret = cluster.keeper.node.findChild("keeper-secret").toTerraform().resource.kubernetes_secret_v1;
      new TerraformOutput(stack, "packed", { value: Object.values<any>(secret)[0].data.manifests, staticId: true });
    }, "manifests");
  });

  test("packs every code point, and a file's text as text", async () => {
    await deployment.terraform("plan", "-out=saved.tfplan", "-var=value=a");
    const { output_changes: outputs } = JSON.parse(await deployment.terraform("show", "-json", "saved.tfplan"));
    const packed = JSON.parse(gunzipSync(Buffer.from(outputs.packed.after, "base64")).toString());
    expect(packed).toEqual([...written, note("variable", { a: "a" })]);
  });

  test("stops the first plan if a variable takes the manifests past the limit", async () => {
    writeFiles(deployment.folder, { "large.tfvars.json": { value: randomBytes(760_000).toString("base64") } });
    await expect(deployment.terraform("plan", "-no-color", "-var-file=large.tfvars.json")).rejects.toThrow(
      /take\s+over\s+750\s+kB\s+once\s+compressed/,
    );
  });
});
