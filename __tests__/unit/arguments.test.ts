import { TerraformVariable } from "cdktf";
import { ConfigError, Network, VirtualCluster } from "cdktf-virtual-clusters";
import * as fc from "fast-check";
import { publicShapes } from "../../lib/core/shapes";
import { type Path, formatPath } from "../../lib/core/value-path";
import { testStack } from "../support/synth";
import { FREE, validCalls } from "../support/valid-calls";

const calls = validCalls();
const isData = (value) => Array.isArray(value) || value?.constructor === Object;

/** Every place in the arguments. The first step is an argument's position. */
function places(value, path: Path = []): [Path, unknown][] {
  const children = isData(value) ? Object.entries(value).filter(([key]) => key !== "contract") : [];
  return children.flatMap(([key, child]): [Path, unknown][] => {
    const at = [...path, Array.isArray(value) ? Number(key) : key];
    return [[at, child], ...places(child, at)];
  });
}

/** A copy in which one key has another name, or another value. */
function changed(data, [step, ...rest]: Path, change: (key: string, value: unknown) => [string, unknown]) {
  const entries = Object.entries(data).map(([key, value]) => {
    if (key !== String(step)) return [key, value];
    return rest.length > 0 ? [key, changed(value, rest, change)] : change(key, value);
  });
  return Array.isArray(data) ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}

function wrongValues(right: unknown): unknown[] {
  if (typeof right === "boolean") return [String(right), Number(right), null, []];
  if (typeof right === "number") return [String(right), Number.NaN, true, null, [right]];
  if (typeof right === "string") return [7, true, null, new Date(0)];
  return Array.isArray(right) ? [7, true, null, new Set(right)] : [7, null, [right], new Map()];
}

function refusal(name: string, values: unknown[]): string {
  try {
    calls[name][1](...values);
  } catch (error) {
    if (error instanceof ConfigError) return error.message;
    throw error;
  }
  return "accepted";
}

/** A whole argument is named by its parameter. */
const nameOf = (call: string, [position, ...path]: Path) =>
  path.length > 0 ? formatPath(path) : publicShapes().calls[call][position].name;

test("every public call is here, and is valid as it stands", () => {
  // Manifests have a check of their own.
  const expected = Object.keys(publicShapes().calls).filter((name) => !name.endsWith(".addManifests"));
  expect(Object.keys(calls).toSorted()).toEqual(expected.toSorted());
  for (const [values, call] of Object.values(validCalls())) call(...values);
});

describe.each(Object.keys(calls))("%s", (name) => {
  const [values] = calls[name];
  const all = places(values);
  const runs = { seed: 14, numRuns: 8 * all.length };

  test("refuses a value of another type, and names its place", async () => {
    const faults = all.flatMap(([path, right]) => wrongValues(right).map((wrong) => ({ path, wrong })));
    const property = fc.property(fc.constantFrom(...faults), ({ path, wrong }) => {
      const message = refusal(
        name,
        changed(values, path, (key) => [key, wrong]),
      );
      expect(message).toContain(`${nameOf(name, path)} is `);
    });
    await fc.assert(property, runs);
  });

  // A tier may have any name.
  const keys = all.filter(([path]) => typeof path.at(-1) === "string" && ![FREE, "private"].includes(path.at(-1)));
  if (keys.length === 0) return;
  test("refuses a misspelt key, and names its place", async () => {
    const slip = fc.constantFrom<(key: string) => string>(
      (key) => `${key}x`,
      (key) => key.slice(1),
      (key) => key.replace(/(.)(?!\1)(.)/, "$2$1"),
      (key) => key.replace(/[a-z]|^[A-Z]+$/, (it) => (it === key ? it.toLowerCase() : it.toUpperCase())),
    );
    const property = fc.property(fc.constantFrom(...keys), slip, ([path], misspell) => {
      const message = refusal(
        name,
        changed(values, path, (key, value) => [misspell(key), value]),
      );
      expect(message).toContain(`${nameOf(name, path.with(-1, misspell(String(path.at(-1)))))} is not a known key.`);
    });
    await fc.assert(property, runs);
  });
});

test("a network and a role of the user's own making pass, with members beyond their interfaces", () => {
  const { stack, host } = testStack();
  const subnets = () => ({ ids: ["subnet-1"], zoneIds: ["use1-az1"] });
  const network = {
    vpcId: "vpc-1",
    region: "us-east-1",
    cidr: "10.1.0.0/16",
    natAddresses: undefined,
    ready: [],
    subnets,
  };
  const granted: unknown[] = [];
  const role = { roleName: "a", roleArn: "b", policy: host.kubernetes, addToPolicy: (it) => granted.push(it), own: 1 };
  const cluster = new VirtualCluster(stack, "a", { host, network, endpoint: { internal: true } });
  cluster.addNodePool("a", { instanceTypes: ["t3.large"], role });
  expect(granted).not.toEqual([]);
});

describe("the message", () => {
  const cluster = (json: string) => {
    const { stack, host } = testStack();
    return new VirtualCluster(stack, "demo", { host, ...JSON.parse(json) });
  };

  test.each([
    ['{ "endpoint": { "private": true } }', "endpoint.private is not a known key. Use one of internal, allowedCidrs"],
    ['{ "internal": true }', "internal is not a known key. It belongs under endpoint."],
    ['{ "__proto__": {} }', "__proto__ is not a known key."],
    ['{ "endpoint": null }', "endpoint is null. Give an object."],
    ['{ "kubernetesVersion": 1.36 }', "kubernetesVersion is 1.36. Give it as text, in quotes."],
    ['{ "drainTimeoutSeconds": "60" }', 'drainTimeoutSeconds is "60". Give 60, without quotes.'],
    ['{ "cni": "calico" }', 'cni is "calico". Give "none" or "flannel".'],
    ['{ "host": "platform" }', "host is text. Give the result of HostCluster.fromEks or the result of HostCluster."],
  ])("for %s", (json, message) => {
    expect(() => cluster(json)).toThrow(`test/demo: ${message}`);
  });

  test("has all faults at once, each with its fix", () => {
    const pool = JSON.parse('{ "instancetypes": ["t3.large"], "maxsize": 10, "spot": "false" }');
    expect(() => cluster("{}").addNodePool("general", pool)).toThrow(
      new Error(
        [
          'test/demo/nodes/general: instancetypes is not a known key. Did you mean "instanceTypes"?',
          'test/demo/nodes/general: maxsize is not a known key. Did you mean "maxSize"?',
          'test/demo/nodes/general: spot is "false". Give false, without quotes.',
        ].join("\n"),
      ),
    );
  });

  test("refuses a variable or a construct in place of options", () => {
    const { stack, host } = testStack();
    const { value } = new TerraformVariable(stack, "endpoint", {});
    expect(() => new VirtualCluster(stack, "a", { host, endpoint: value })).toThrow("endpoint is needed at synth");
    const endpoint: any = new Network(stack, "network");
    expect(() => new VirtualCluster(stack, "b", { host, endpoint })).toThrow("endpoint is the construct test/network.");
  });
});
