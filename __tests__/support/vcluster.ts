import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { App } from "cdktf";
import { ControlPlane, type VClusterOptions, VirtualCluster, type VirtualClusterProps } from "cdktf-virtual-clusters";
import * as fc from "fast-check";
import { merge, nest } from "../../lib/core/value-path";
import { VCLUSTER_YAML } from "../../lib/vcluster/yaml/keys";
import type { Shape } from "../../lib/vcluster/yaml/shape";
import { readVClusterYaml } from "../../lib/vcluster/yaml/vcluster-yaml";
import { resource, synth, testStack } from "./synth";

export const SAMPLES = ["minimal", "nlb", "current"] as const;
export const samplePath = (sample: string) => join(__dirname, "..", "samples", `${sample}.yaml`);

/** A stack with the cluster `demo` on the vCluster engine. */
export function vcluster(options: VClusterOptions = {}, props: Partial<VirtualClusterProps> = {}) {
  const { stack, host } = testStack();
  const controlPlane = ControlPlane.vcluster(options);
  return { stack, cluster: new VirtualCluster(stack, "demo", { host, controlPlane, ...props }) };
}

export const releaseOf = ({ stack }) => resource(synth(stack), "helm_release", "demo/control-plane/release");
/** The values as Terraform code. The sandbox's test has Terraform evaluate them. */
export const valuesOf = (made): string => releaseOf(made).values[0];

const folder = mkdtempSync(join(tmpdir(), "vcluster-yaml-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

/** Saves a `vcluster.yaml`, and gives its path. */
export function vclusterYaml(content: string | Buffer) {
  const path = join(mkdtempSync(join(folder, "file-")), "vcluster.yaml");
  writeFileSync(path, content);
  return path;
}

/** A part of a file, with Private Nodes turned on below what it says of them. */
export function privately(content: string) {
  if (/^privateNodes: \{/m.test(content)) return content.replace(/^privateNodes: \{/m, "$& enabled: true,");
  const section = /^privateNodes:(\n .*)+/m;
  if (section.test(content)) return content.replace(section, "$&\n  enabled: true");
  return `${content}\nprivateNodes: { enabled: true }`;
}

/** What a file says, without the places that it says it in. */
export function readPath(path: string, hasChart = true) {
  const { engine } = hasChart ? ControlPlane.vcluster() : ControlPlane.nested();
  const { values, settings, pools, nodeOptions } = readVClusterYaml(new App({ outdir: folder }), path, engine.readRest);
  return {
    values,
    nodeOptions,
    settings: Object.fromEntries(settings.map(({ property, value }) => [property, value])),
    pools: Object.fromEntries(pools.map(({ name, options }) => [name, options])),
  };
}

export const read = (content: string | Buffer, hasChart = true) => readPath(vclusterYaml(content), hasChart);

/** Text that Terraform, Helm or YAML could take for something else. */
const TRICKY = ["${HOME}", "$${x}", "%{y}", "{{ z }}", 'a,"b"\\', "true", "010", "1.10", "two\nlines"];

function valueOf(shape: Shape): fc.Arbitrary<unknown> {
  switch (shape.type) {
    case "switch":
    case "switchOrAuto":
      return fc.boolean();
    case "integer":
      return fc.integer({ min: 1, max: 9 });
    case "list":
      return fc.array(valueOf(shape.item), { minLength: 1, maxLength: 2 });
    case "map":
      return fc.dictionary(fc.constantFrom("a", "b.c/d"), valueOf(shape.item), { minKeys: 1 });
    case "section": {
      const keys = Object.fromEntries([...shape.keys].map(([key, inner]) => [key, valueOf(inner)]));
      return fc.record(keys, { requiredKeys: [...shape.required] });
    }
    default:
      return fc.constantFrom(...TRICKY);
  }
}

/** Each place in a file that takes something other than a section. */
export function settable(shape: Shape = VCLUSTER_YAML, path: string[] = []): [string[], Shape][] {
  if (shape.type !== "section") return [[path, shape]];
  return [...shape.keys].flatMap(([key, inner]) => settable(inner, [...path, key]));
}

/** A few of the chart's values, of the right types. Some break a rule of vCluster's. */
export function chartValues() {
  const places = settable().filter(([path]) => !/^(sync|privateNodes\.autoNodes)\b/.test(path.join(".")));
  const one = fc.constantFrom(...places).chain(([path, shape]) => valueOf(shape).map((value) => nest(path, value)));
  return fc.array(one, { minLength: 3, maxLength: 8 }).map((parts) => merge(...parts));
}
