/** Which instance types a pool's requirements leave. Decided here, it is the same whoever launches the nodes. */
import { INSTANCE_TYPE, architectureOf } from "../../core/instance-types";
import { suggest } from "../../core/spelling";
import { type Path, type Problem, problemIf, under } from "../../core/value-path";
import type { Requirement } from "./pool-options";
import { requirementProblems } from "./requirement";

/** Those of vCluster's own AWS provider. */
export const DEFAULT_INSTANCE_TYPES = ["t3.small", "t3.medium", "t3.large", "t3.xlarge", "t3.2xlarge"];

/** The Platform names a node type `<provider>.<instance type>` in the last two. */
const TYPE_PROPERTIES = ["instance-type", "vcluster.com/node-type", "node.kubernetes.io/instance-type"];

/** The other properties of a node type. */
const PROPERTIES = new Map<string, (instanceType: string) => string>([
  ["kubernetes.io/arch", architectureOf],
  ["kubernetes.io/os", () => "linux"],
  ["karpenter.sh/capacity-type", () => "on-demand"],
]);

export interface Selection {
  readonly instanceTypes: readonly string[];
  readonly problems: readonly Problem[];
}

/** Chooses among the types that the requirements name or, if they name none, among `offered`. */
export function selectTypes(requirements: readonly Requirement[], offered: readonly string[]): Selection {
  const problems = requirements.flatMap((requirement, index) => under([index], problemsOf(requirement)));
  if (problems.length > 0) return { instanceTypes: [], problems };

  const named = requirements.find(({ property, operator = "In" }) => namesType(property) && operator === "In");
  const candidates = named ? [...new Set(valuesOf(named))] : offered;
  const instanceTypes = candidates.filter((type) => requirements.every((requirement) => meets(type, requirement)));
  const none = `leaves none of ${candidates.join(", ")}. Name the types that you want, as the property instance-type.`;
  return { instanceTypes, problems: problemIf(instanceTypes.length === 0, [], none) };
}

export function instanceTypeProblems(path: Path, types: readonly string[]): Problem[] {
  return [
    ...problemIf(types.length === 0, path, 'is empty. Name at least one type, like "t3.large".'),
    ...types.flatMap((type) =>
      problemIf(!INSTANCE_TYPE.test(type), path, `has "${type}". Write an EC2 instance type, like "t3.large".`),
    ),
  ];
}

function problemsOf(requirement: Requirement): Problem[] {
  const { property, operator, value } = requirement;
  const malformed = requirementProblems(requirement);
  if (malformed.length > 0) return malformed;
  if (!namesType(property) && !PROPERTIES.has(property)) {
    const advice = suggest(property, [...TYPE_PROPERTIES, ...PROPERTIES.keys()]);
    return [{ path: ["property"], message: `is "${property}", which no EC2 node type has. ${advice}` }];
  }
  const values = valuesOf(requirement);
  return [
    ...problemIf(
      operator === "Gt" || operator === "Lt",
      "operator",
      `compares numbers, and ${property} is none. Use In.`,
    ),
    ...(namesType(property) && values.length > 0 ? instanceTypeProblems([value ? "value" : "values"], values) : []),
  ];
}

function meets(instanceType: string, requirement: Requirement): boolean {
  const { property, operator = "In" } = requirement;
  if (operator === "Exists" || operator === "DoesNotExist") return operator === "Exists";
  return (
    valuesOf(requirement).includes(PROPERTIES.get(property)?.(instanceType) ?? instanceType) === (operator === "In")
  );
}

function namesType(property: string): boolean {
  return TYPE_PROPERTIES.includes(property);
}

function valuesOf({ property, value, values = [] }: Requirement): readonly string[] {
  const given = value ? [value] : values;
  return namesType(property) ? given.map((it) => it.split(".").slice(-2).join(".")) : given;
}
