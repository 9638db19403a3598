import { listExpr } from "../core/terraform";

/**
 * The fewest IPv4 ranges that hold every address outside the given ones, which may overlap and may be known only to
 * Terraform. They are the halves of each range that is wider than a given one, without those that meet a given one.
 */
export function rangesOutside(ranges: string[]): string[] {
  const wider = listExpr`distinct(flatten([for given in ${ranges} : [for bits in range(split("/", given)[1]) : cidrsubnet("\${cidrhost(given, 0)}/\${bits}", 0, 0)]]))`;
  const inside = listExpr`[for given in ${ranges} : cidrsubnet("\${cidrhost(half, 0)}/\${split("/", given)[1]}", 0, 0) == given]`;
  const halves = listExpr`flatten([for whole in ${wider} : [for index in [0, 1] : cidrsubnet(whole, 1, index)]])`;
  return listExpr`sort([for half in setsubtract(${halves}, ${wider}) : half if !anytrue(${inside})])`;
}
