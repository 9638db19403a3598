import { join } from "node:path";
import { TerraformAsset } from "cdktf";
import type { Construct } from "constructs";
import { oncePerStack } from "./stack";

/** The place of a file that ships in the package, given from the package's root. */
export function packagePath(file: string): string {
  return join(__dirname, "..", "..", file);
}

/**
 * Copies a file or folder of the package into the stack's output, once, and gives its path from there.
 * State and saved plans then hold no path of the machine that made them.
 */
export function packageAsset(scope: Construct, file: string): string {
  const id = file.replace(/\W+/g, "-");
  return oncePerStack(scope, id, (parent) => new TerraformAsset(parent, id, { path: packagePath(file) })).path;
}
