import { TerraformAsset } from "cdktf";
import type { Construct } from "constructs";
import { packagePath } from "./package-path";
import { oncePerStack } from "./stack";

/**
 * Copies a file or folder of the package into the stack's output, once, and gives its path from there.
 * State and saved plans then hold no path of the machine that made them.
 */
export function packageAsset(scope: Construct, file: string): string {
  const id = file.replace(/\W+/g, "-");
  return oncePerStack(scope, id, (parent) => new TerraformAsset(parent, id, { path: packagePath(file) })).path;
}
