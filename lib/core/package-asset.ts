import { TerraformAsset } from "cdktf";
import type { Construct } from "constructs";
import { packagePath } from "../contracts/package-path";
import { oncePerStack } from "./stack";

/** The package does not change while it runs, so each file is hashed for the first stack only. */
const hashes = new Map<string, string>();

/**
 * Copies a file or folder of the package into the stack's output, once, and gives its path from there.
 * State and saved plans then hold no path of the machine that made them. The id is in that path, so a file that moves
 * keeps its id.
 */
export function packageAsset(scope: Construct, file: string, id = file.replace(/\W+/g, "-")): string {
  const config = { path: packagePath(file), assetHash: hashes.get(file) };
  const asset = oncePerStack(scope, id, (parent) => new TerraformAsset(parent, id, config));
  hashes.set(file, asset.assetHash);
  return asset.path;
}
