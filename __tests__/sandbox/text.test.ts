/** Users' text, evaluated by real Terraform and Helm. */
import { Fn, Lazy, TerraformOutput, TerraformVariable } from "cdktf";
import { HostCluster, HostNamespace } from "cdktf-virtual-clusters";
import * as fc from "fast-check";
import { json, text } from "../../lib/core/terraform";
import { useSandbox } from "../support/sandbox";

const sandbox = useSandbox();

const VALUE = 'a "real" ${token}\n\\';
const PIECES = [
  "${HOME}",
  "$${x}",
  "%{y}",
  "%%{",
  "{{ z }}",
  "$",
  "%",
  "{",
  "}",
  '"',
  "'",
  "\\",
  "\n",
  "\t",
  "\r",
  "\b",
  "\\n",
  "é😀",
  "1e5",
  "<no value>",
];
/** `null` stands for the token. */
const samples = PIECES.flatMap((piece) => [[piece], [piece, null, piece]]);
const spell = (token: string) => samples.map((pieces) => pieces.map((piece) => piece ?? token).join(""));
const TYPED = { list: "a,b", "dotted.key": "true", octal: "010", empty: "", yes: "yes" };

let outputs;

beforeAll(async () => {
  const mixture = fc.array(fc.constantFrom(...PIECES, null), { minLength: 1, maxLength: 8 });
  samples.push(...(await fc.sample(mixture, { seed: 3, numRuns: 150 })));
  const deployment = sandbox.stack((stack) => {
    const token = new TerraformVariable(stack, "text", { type: "string" }).stringValue;
    const number = new TerraformVariable(stack, "number", { type: "number", default: 7 }).numberValue;
    const list = new TerraformVariable(stack, "list", { type: "list(string)", default: ["a", "b"] }).listValue;
    const map = new TerraformVariable(stack, "map", { type: "map(string)", default: { k: "v" } }).value;
    const values = {
      plain: spell(token).map(text),
      twice: spell(token).map(text).map(text),
      document: json(spell(token)),
      nested: json({ inner: json(spell(token)) }),
      called: Fn.base64encode(json(spell(token))),
      typed: json({
        number,
        list,
        map,
        [token]: `$${number}`,
        empty: {},
        lazy: Lazy.stringValue({ produce: () => 'x"y' }),
      }),
    };
    for (const [name, value] of Object.entries(values))
      new TerraformOutput(stack, `${name}_out`, { value, staticId: true });

    const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
    const namespace = new HostNamespace(stack, "namespace", { host, name: "text" });
    const data = Object.fromEntries(spell(token).map((it, i) => [`k${i}`, it]));
    namespace.addObjects(stack, "objects", [
      { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "helm" }, data: { ...data, ...TYPED } },
    ]);
    namespace.addConfigMap(stack, "direct", data);
  }, "text");
  await deployment.apply("-var", `text=${VALUE}`);
  outputs = await deployment.outputs();
});

test("text stays byte for byte, and the token in it resolves", () => {
  expect(outputs.plain_out).toEqual(spell(VALUE));
  expect(outputs.twice_out).toEqual(spell(VALUE));
});

test("so it does in a document, in a document within one, and in a cdktf function", () => {
  expect(JSON.parse(outputs.document_out)).toEqual(spell(VALUE));
  expect(JSON.parse(JSON.parse(outputs.nested_out).inner)).toEqual(spell(VALUE));
  expect(JSON.parse(Buffer.from(outputs.called_out, "base64").toString())).toEqual(spell(VALUE));
});

test("number, list and map tokens keep their types", () => {
  expect(JSON.parse(outputs.typed_out)).toEqual({
    number: 7,
    list: ["a", "b"],
    map: { k: "v" },
    [VALUE]: "$7",
    empty: {},
    lazy: 'x"y',
  });
});

test.each(["helm", "direct"])("text reaches the host's API intact (%s)", async (name) => {
  const { data } = await sandbox.get("configmap", name, "--namespace=text");
  expect(samples.map((_, i) => data[`k${i}`])).toEqual(spell(VALUE));
});

test("Helm changes no string's type", async () => {
  const { data } = await sandbox.get("configmap", "helm", "--namespace=text");
  expect(data).toMatchObject(TYPED);
});
