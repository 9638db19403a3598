/** The scripts and units in `files/`, and where they go on a node. */
import { readFileSync } from "node:fs";
import { packagePath } from "../core/package-path";
import type { CloudFile } from "./cloud-config";

/** Where a node runs. Each has a script of its name. */
export type Platform = "ec2";

export const JOIN_UNIT = "virtual-clusters-join.service";
export const SETTINGS_FOLDER = "/etc/virtual-clusters";
const SCRIPTS = "/usr/local/lib/virtual-clusters";
const UNITS = [
  JOIN_UNIT,
  "virtual-clusters-forward@.socket",
  "virtual-clusters-forward@.service",
  "containerd.service",
  "kubelet.service",
];

const loaded = new Map<Platform, readonly CloudFile[]>();

export function nodeFiles(platform: Platform): readonly CloudFile[] {
  const files = loaded.get(platform) ?? [
    file("join.sh", SCRIPTS),
    file("software.sh", SCRIPTS),
    file("system.sh", SCRIPTS),
    { ...file(`${platform}.sh`, SCRIPTS), path: `${SCRIPTS}/platform.sh` },
    ...(platform === "ec2"
      ? [file("aws.sh", SCRIPTS), file("ecr-credentials", SCRIPTS), file("credential-providers.json", SETTINGS_FOLDER)]
      : []),
    ...UNITS.map((unit) => file(unit, "/etc/systemd/system")),
  ];
  loaded.set(platform, files);
  return files;
}

function file(name: string, folder: string): CloudFile {
  // Comments are left out: they would take from the user's 16 KiB, and rewording one would replace every node.
  const content = readFileSync(packagePath(`lib/nodes/files/${name}`), "utf8")
    .replaceAll("\r\n", "\n")
    .replace(/^ *# .*\n/gm, "");
  return { path: `${folder}/${name}`, permissions: content.startsWith("#!") ? "0755" : "0644", content };
}
