import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { App, TerraformStack } from "cdktf";
import { HostCluster } from "cdktf-virtual-clusters";

const outdir = mkdtempSync(join(tmpdir(), "virtual-clusters-synth-"));
afterAll(() => rmSync(outdir, { recursive: true, force: true }));

/** A stack with the AWS provider and an EKS host. */
export function testStack(id = "test", app = new App({ outdir })) {
  const stack = new TerraformStack(app, id);
  new AwsProvider(stack, "aws");
  return { app, stack, host: HostCluster.fromEks(stack, "host", { clusterName: "platform" }) };
}

/** A stack's Terraform JSON, after its validations. */
export function synth(stack: TerraformStack): any {
  stack.prepareStack();
  stack.runAllValidations();
  return stack.toTerraform();
}

/** The resources of a type, or those of them whose construct path has a part in it. */
export function resources(config: any, type: string, pathPart = ""): any[] {
  return Object.values<any>(config.resource?.[type] ?? {}).filter((it) => it["//"].metadata.path.includes(pathPart));
}

/** The one such resource. */
export function resource(config: any, type: string, pathPart = ""): any {
  const found = resources(config, type, pathPart);
  if (found.length !== 1) throw new Error(`Expected one ${type} at "${pathPart}", and found ${found.length}.`);
  return found[0];
}
