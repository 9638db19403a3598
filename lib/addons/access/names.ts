/** The problems with names in a cluster, if they have any. Tokens pass. */
import { Token } from "cdktf";

const LABEL = "[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?";

export function namespaceProblem(prop: string, name: string): string | false {
  return nameProblem(prop, name, LABEL, "namespace");
}

export function serviceAccountProblem(prop: string, name: string): string | false {
  return nameProblem(prop, name, `${LABEL}(\\.${LABEL})*`, "service account");
}

function nameProblem(prop: string, name: string, pattern: string, kind: string): string | false {
  return (
    !Token.isUnresolved(name) &&
    !(typeof name === "string" && new RegExp(`^${pattern}$`).test(name)) &&
    `${prop} has ${JSON.stringify(name)}. Give the name of one ${kind}, in lowercase letters, digits and inner hyphens.`
  );
}
