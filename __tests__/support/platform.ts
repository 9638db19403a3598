import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type TestSandbox, toolPath } from "./sandbox";

/** Plays the vCluster Platform for one node claim: OpenTofu on the provider's node template, with `var.vcluster`. */
export async function nodeClaim(
  sandbox: TestSandbox,
  values: any,
  { instanceType, userData, claim = "vcluster-62ftb" },
) {
  const [entry] = values.privateNodes.autoNodes;
  const provider = await sandbox.get(`nodeproviders/${entry.provider}`);
  const spec = provider.spec.terraform.nodeTypes.find(({ name }) => name === instanceType);
  const cwd = sandbox.folder();
  writeFileSync(join(cwd, "main.tf"), provider.spec.terraform.nodeTemplate.inline);
  writeFileSync(join(cwd, "platform.tf"), 'variable "vcluster" {\n  sensitive = true\n}\n');

  const program = await toolPath("tofu");
  const env = { TF_CLI_CONFIG_FILE: join(sandbox.record.folder, "terraform", "cli.tfrc") };
  const tofu = (...args: string[]) => sandbox.run([program, ...args, "-no-color"], { cwd, env });
  const vcluster = {
    name: "vcluster",
    namespace: "p-default",
    userData,
    properties: { ...provider.spec.properties, ...entry.properties },
    nodeClaim: { metadata: { name: claim, namespace: "p-default" } },
    nodeType: { metadata: { name: `${entry.provider}.${instanceType}` }, spec },
    nodeProvider: provider,
  };
  writeFileSync(join(cwd, "terraform.tfvars.json"), JSON.stringify({ vcluster }));
  await tofu("init");
  return {
    /** Gives the instance's id. */
    async launch(): Promise<string> {
      await tofu("apply", "-auto-approve");
      return JSON.parse(await tofu("show", "-json")).values.root_module.resources[0].values.id;
    },
    destroy: () => tofu("destroy", "-auto-approve"),
  };
}
