/** The problems with names in a cluster, if they have any. Tokens pass. */
import { Token } from "cdktf";
import { DNS_LABEL, DNS_NAME } from "../contracts/names";

export function namespaceProblem(prop: string, name: string): string | false {
  return nameProblem(prop, name, DNS_LABEL, "namespace");
}

export function serviceAccountProblem(prop: string, name: string): string | false {
  return nameProblem(prop, name, DNS_NAME, "service account");
}

function nameProblem(prop: string, name: string, pattern: RegExp, kind: string): string | false {
  return (
    !Token.isUnresolved(name) &&
    !pattern.test(name) &&
    `${prop} has ${JSON.stringify(name)}. Give the name of one ${kind}, in lowercase letters, digits and inner hyphens.`
  );
}
