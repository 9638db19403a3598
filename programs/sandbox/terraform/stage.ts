import { createHash } from "node:crypto";
import {
  appendFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, join, resolve } from "node:path";
import { DEFAULT_ACCOUNT, profileSection } from "../aws/accounts";
import { authorization, DEFAULT_CALLER } from "../aws/calls";
import { useStandInChart } from "../vcluster/stand-in-chart";
import { type Configuration, confine } from "./confine";
import type { ShimSettings } from "./install";

/** What Terraform keeps in a working folder. A real deploy's stay unread, and the sandbox's stay in the sandbox. */
const TERRAFORMS_OWN = /^\.terraform|\.tfstate/;

export function digest(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex").slice(0, 32);
}

/**
 * Makes the folder in which Terraform runs in place of `source`: a confined copy of the configuration,
 * and links to the other files.
 */
export async function stage(source: string, settings: ShimSettings): Promise<string> {
  const folder = join(settings.folder, "work", `${basename(source)}-${digest(source)}`);
  mkdirSync(folder, { recursive: true });
  const names = readdirSync(source).filter((name) => !TERRAFORMS_OWN.test(name));
  const unreadable = names.find((name) => /\.(tf|tofu|tofu\.json)$/.test(name));
  if (unreadable) {
    throw new Error(
      `${join(source, unreadable)} could name a real backend or cluster, and the sandbox can only confine .tf.json files. Synthesize without --hcl.`,
    );
  }

  for (const name of readdirSync(folder)) {
    const staged = name.endsWith(".tf.json") || lstatSync(join(folder, name)).isSymbolicLink();
    if (staged && !names.includes(name)) rmSync(join(folder, name));
  }
  const present = readdirSync(folder);
  for (const name of names) {
    if (name.endsWith(".tf.json")) await stageConfiguration(source, name, folder, settings);
    else if (!present.includes(name)) symlinkSync(join(source, name), join(folder, name));
  }
  return folder;
}

async function stageConfiguration(source: string, name: string, folder: string, settings: ShimSettings): Promise<void> {
  const original = JSON.parse(readFileSync(join(source, name), "utf8")) as Configuration;
  const { configuration, profiles, buckets } = confine(original, {
    kubeconfig: settings.kubeconfig,
    stateFile(type, { path = "terraform.tfstate", organization, workspaces, ...others }) {
      // A stack and those that read its state must arrive at the same file.
      const identity =
        type === "local"
          ? resolve(source, String(path))
          : [type, organization ? [organization, workspaces] : [path, Object.entries(others).sort()]];
      return join(settings.folder, "state", `${digest(JSON.stringify(identity))}.tfstate`);
    },
  });
  useStandInChart(configuration, join(settings.folder, "vcluster"));
  writeFileSync(join(folder, name), JSON.stringify(configuration, undefined, 2));

  for (const profile of profiles.filter((other) => other !== "default")) {
    if (readFileSync(settings.awsConfig, "utf8").includes(`[profile ${profile}]`)) continue;
    appendFileSync(settings.awsConfig, profileSection(profile, DEFAULT_ACCOUNT));
  }
  // In a real account the state's bucket was made beforehand.
  const headers = { authorization: authorization(DEFAULT_CALLER, "s3") };
  for (const bucket of buckets) {
    const url = `${settings.awsEndpoint}/${bucket}`;
    if (!(await fetch(url, { method: "HEAD", headers })).ok) await fetch(url, { method: "PUT", headers });
  }
}
