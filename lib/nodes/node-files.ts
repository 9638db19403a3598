/** The scripts and units in `files/`, and where they go on a node. */
import { readFileSync } from "node:fs";
import { type CloudFile, SETTINGS_FOLDER } from "../contracts/cloud-init";
import { packagePath } from "../contracts/package-path";

/** Where a node runs. Each has a script of its name. */
export type Platform = "ec2" | "machine";

export const JOIN_UNIT = "virtual-clusters-join.service";
export const SETTINGS_FILE = `${SETTINGS_FOLDER}/node.json`;
const SCRIPTS = "/usr/local/lib/virtual-clusters";
/** The join installs the two units, once it knows that the machine is in no other cluster. */
const COMMON = [
  "join.sh",
  "software.sh",
  "system.sh",
  "forward.sh",
  "reserve.jq",
  "containerd.service",
  "kubelet.service",
];

const loaded = new Map<string, string>();

/** A file without its comments: they would take from the user's 16 KiB, and rewording one would replace every node. */
export function nodeFile(name: string): string {
  const content =
    loaded.get(name) ??
    readFileSync(packagePath(`lib/nodes/files/${name}`), "utf8")
      .replaceAll("\r\n", "\n")
      .replace(/^ *# .*\n/gm, "");
  loaded.set(name, content);
  return content;
}

export function nodeFiles(platform: Platform): CloudFile[] {
  const files = [
    ...COMMON.map((name) => place(name, SCRIPTS)),
    place(`${platform}.sh`, SCRIPTS, "platform.sh"),
    place(JOIN_UNIT, "/etc/systemd/system"),
  ];
  if (platform !== "ec2") return files;
  return [
    ...files,
    place("aws.sh", SCRIPTS),
    place("ecr-credentials", SCRIPTS),
    place("credential-providers.json", SETTINGS_FOLDER),
  ];
}

function place(source: string, folder: string, name = source): CloudFile {
  const content = nodeFile(source);
  return { path: `${folder}/${name}`, permissions: content.startsWith("#!") ? "0755" : "0644", content };
}
