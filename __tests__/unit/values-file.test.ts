import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { stringify } from "yaml";
import { nest } from "../../lib/core/value-path";
import { VCLUSTER_YAML } from "../../lib/vcluster/yaml/keys";
import type { Shape } from "../../lib/vcluster/yaml/shape";
import { ValuesFile } from "../../lib/vcluster/yaml/values-file";
import { sharedPath, testWithShared } from "../support/shared";
import { chartValues, read, settable, vclusterYaml } from "../support/vcluster";

const CLEAN = `controlPlane:
  service:
    spec:
      type: LoadBalancer
  statefulSet:
    labels: { release: "1.10", code: "007", live: "true" }
privateNodes:
  enabled: true
  autoNodes:
    - provider: aws-ec2
      dynamic:
        - name: a
          limits: { cpu: "100" }
        - name: b
          limits: { cpu: "100" }
`;

describe("a file as people save it reads like a clean one", () => {
  test.each<[string, string | Buffer]>([
    ["a byte order mark", `\ufeff${CLEAN}`],
    ["UTF-16 from PowerShell", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["document markers", `%YAML 1.2\n---\n${CLEAN}...\n---\n# nothing\n`],
    ["unquoted numbers and booleans", CLEAN.replaceAll('"', "")],
    ["quoted and YAML 1.1 booleans", CLEAN.replace("enabled: true", 'enabled: "True"')],
    ["yes", CLEAN.replace("enabled: true", "enabled: yes")],
    ["empty sections", `${CLEAN}      static:\n      properties: ~\nsync:\ndeploy: null\n`],
    [
      "an alias",
      CLEAN.replace('limits: { cpu: "100" }', "limits: &most { cpu: 100 }").replace('{ cpu: "100" }', "*most"),
    ],
    [
      "a merge from a key that only holds an anchor",
      `x-pool: &pool\n  name: any\n  limits: { cpu: 100 }\n${CLEAN.replaceAll('limits: { cpu: "100" }', "<<: *pool")}`,
    ],
    ["one provider in place of a list", CLEAN.replace("- provider", "  provider")],
  ])("%s", (_, content) => {
    expect(read(content)).toEqual(read(CLEAN));
    expect(read(content).values).toMatchObject({
      controlPlane: { statefulSet: { labels: { release: "1.10", code: "007", live: "true" } } },
    });
  });

  test("free-form values have the types that Helm gives them", () => {
    const config = "{ mode: 0644, flag: off, day: 2027-01-02, time: 1:30, gone: null, n: 1.5, __proto__: x }";
    const { values } = read(`privateNodes: { enabled: true, kubelet: { config: ${config} } }`) as any;
    expect(JSON.stringify(values.privateNodes.kubelet.config)).toBe(
      '{"mode":420,"flag":false,"day":"2027-01-02","time":"1:30","gone":null,"n":1.5,"__proto__":"x"}',
    );
  });

  test("any values survive being written as YAML", async () => {
    await fc.assert(
      fc.property(chartValues(), (values) => {
        const file = new ValuesFile(vclusterYaml(stringify(values, { version: "1.1" })), VCLUSTER_YAML);
        expect([file.values, file.problems]).toEqual([values, []]);
      }),
      { seed: 1, numRuns: 50 },
    );
  });
});

describe("the table of keys", () => {
  testWithShared("has the keys and types of the chart's schema, and no others", () => {
    const schema = JSON.parse(readFileSync(sharedPath("data/vcluster-values.schema.json"), "utf8"));
    const theirs = (written: any, path: string): string[] => {
      const node = written?.$ref ? schema.$defs[written.$ref.split("/").at(-1)] : written;
      if (node?.properties) {
        return Object.entries(node.properties).flatMap(([key, inner]) => theirs(inner, `${path}.${key}`));
      }
      if (node?.type === "array") return theirs(node.items, `${path}[]`);
      if (node?.type === "object" || node?.anyOf) return theirs(node.additionalProperties, `${path}{}`);
      const names = { string: "text", boolean: "switch", integer: "integer" };
      return [`${path} ${node?.oneOf ? "switchOrAuto" : (names[node?.type] ?? "any")}`];
    };
    const ours = (shape: Shape, path: string): string[] => {
      if (shape.type === "section") return [...shape.keys].flatMap(([key, inner]) => ours(inner, `${path}.${key}`));
      if ("item" in shape) return ours(shape.item, path + (shape.type === "list" ? "[]" : "{}"));
      return [`${path} ${shape.type}`];
    };
    const olderForm = /^\.privateNodes\.autoNodes\[]\.\w+\[]\.(provider|requirements)/;
    const table = ours(VCLUSTER_YAML, "").filter((key) => !olderForm.test(key));
    expect(table.sort()).toEqual(theirs(schema, "").sort());
  });
});

describe("a misspelt key", () => {
  test("gets its right spelling, anywhere in the file, with two letters swapped", async () => {
    const places = settable().filter(([path]) => path.at(-1)!.length > 5);
    for (const [path] of await fc.sample(fc.constantFrom(...places), { seed: 2, numRuns: 80 })) {
      const key = path.at(-1)!;
      const misspelt = key.replace(/(.)(?!\1)(.)/, "$2$1");
      const content = stringify(nest([...path.slice(0, -1), misspelt], "x"));
      expect(() => read(content)).toThrow(
        `vcluster.yaml:${path.length}: ${[...path.slice(0, -1), misspelt].join(".")} is not a known key. Did you mean "${key}"?`,
      );
    }
  });
});

describe("refused before it is expanded", () => {
  const tower = (level: (below: string) => string) =>
    [
      "global:",
      "  l0: &l0 { a: x }",
      ...Array.from({ length: 40 }, (_, i) => `  l${i + 1}: &l${i + 1} ${level(`*l${i}`)}`),
    ].join("\n");

  test("a file over 1 MB", () => expect(() => read(`# ${"x".repeat(2 ** 20)}`)).toThrow("is over 1 MB"));

  test.each([
    ["an alias bomb", tower((below) => `[${below}, ${below}]`)],
    ["a merge bomb", tower((below) => `{ <<: [${below}, ${below}] }`)],
    ["one long text, many times", `global: [&a ${"x".repeat(100_000)}${", *a".repeat(100)}]`],
    ["a cycle", "global: &a [*a]"],
    ["a cycle of merges", "global: &a { <<: *a }"],
  ])("%s", (_, content) => expect(() => read(content)).toThrow("with its aliases expanded, the file is too large"));
});
