// Builds what the booted sandbox runs for these Kubernetes versions, so that no test's deadline counts a build.
import type { KubernetesVersion } from "../lib/contracts/versions";
import { fromSource } from "../programs/sandbox/boot/programs";
import type { Progress } from "../programs/sandbox/tools/install";

const progress: Progress = (title, work) => {
  console.log(title);
  return work();
};

async function main(versions: readonly string[]): Promise<void> {
  for (const version of versions) await fromSource(version as KubernetesVersion, { progress });
}

void main(process.argv.slice(2));
