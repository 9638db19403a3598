import { mkdir, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { type MachineClassDocument, classSecretName, machineNameProblem } from "../../../lib/contracts/machine-classes";
import type { JoinDocument } from "../../../lib/contracts/secrets";
import { Cluster } from "../cluster";
import type { JoinOptions } from "../commands/join-command";
import { runningMachineCommand, seedFiles } from "./render";

export async function join(name: string, options: JoinOptions): Promise<void> {
  const { machine, seed } = options;
  if (seed !== undefined && machine === undefined)
    throw new Error("--seed needs --machine, to know whose files to write.");
  const problem = machine !== undefined && machineNameProblem(machine);
  if (problem) throw new Error(problem);
  const cluster = await Cluster.find(name, options);
  const machineClass = await readClass(cluster, options.class);
  const { arn, region } = machineClass.joinSecret;
  const credential = await readCredential(await Cluster.find(cluster.name, { ...options, region }), arn);

  if (seed === undefined) {
    process.stdout.write(runningMachineCommand(machineClass, credential, machine));
  } else {
    const files = seedFiles(machineClass, credential, machine!);
    await mkdir(seed, { recursive: true, mode: 0o700 });
    for (const [file, content] of Object.entries(files)) {
      // A file that is there would keep its mode, or give the machine another's addresses.
      await rm(path.join(seed, file), { force: true });
      if (content !== undefined) await writeFile(path.join(seed, file), content, { mode: 0o600 });
    }
    console.error(`Wrote the seed files of ${machine} to ${seed}.`);
  }
  console.error(`The token expires at ${credential.expiresAt}.`);
}

async function readClass(cluster: Cluster, name: string): Promise<MachineClassDocument> {
  const value = await cluster.secret(classSecretName(cluster.name, name));
  if (value === undefined) {
    throw new Error(
      `There is no machine class "${name}" of ${cluster.name} in ${cluster.region}. ` +
        "Check the names, --region and --profile, or add the class with addMachineClass and deploy.",
    );
  }
  const document = JSON.parse(gunzipSync(Buffer.from(value, "base64")).toString()) as MachineClassDocument;
  if (document.version !== 1)
    throw new Error(`A newer version of the library deployed "${name}". Upgrade this command.`);
  return document;
}

async function readCredential(cluster: Cluster, secretArn: string): Promise<JoinDocument> {
  const value = await cluster.secret(secretArn);
  const credential = value === undefined ? undefined : (JSON.parse(value) as JoinDocument);
  if (credential && Date.parse(credential.expiresAt) > Date.now()) return credential;
  throw new Error(`${cluster.name} has no current join token. See: virtual-clusters status ${cluster.name}`);
}
