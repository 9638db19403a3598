/** The two forms in which a machine is given its class's files and a token. The stack made the files. */
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import {
  CLOUD_CONFIG_HEADER,
  type CloudConfig,
  type CloudFile,
  SETTINGS_FOLDER,
  withFile,
} from "../../../lib/contracts/cloud-init";
import { type MachineClassDocument, credentialFile } from "../../../lib/contracts/machine-classes";
import { packagePath } from "../../../lib/contracts/package-path";
import type { JoinDocument } from "../../../lib/contracts/secrets";

function cloudConfigOf({ userData }: MachineClassDocument): CloudConfig {
  return JSON.parse(userData.slice(CLOUD_CONFIG_HEADER.length)) as CloudConfig;
}

/** NoCloud's files by name. */
export function seedFiles(
  machineClass: MachineClassDocument,
  credential: JoinDocument,
  name: string,
): Record<string, string | undefined> {
  const { machines } = machineClass;
  if (!Object.hasOwn(machines, name)) {
    const names = Object.keys(machines);
    const known =
      names.length > 0 ? `It has: ${names.slice(0, 10).join(", ")}${names.length > 10 ? ", …" : "."}` : "It has none.";
    throw new Error(`The class has no machine "${name}". ${known} Add one with addMachine and deploy.`);
  }
  const { metaData, networkConfig } = machines[name]!;
  const text = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  return {
    "user-data":
      CLOUD_CONFIG_HEADER + text(withFile(cloudConfigOf(machineClass), credentialFile(JSON.stringify(credential)))),
    "meta-data": text(metaData),
    "network-config": networkConfig && text(networkConfig),
  };
}

/** It feeds a script to a shell, so that the token is on no command line, where other users could read it. */
export function runningMachineCommand(
  machineClass: MachineClassDocument,
  credential: JoinDocument,
  name?: string,
): string {
  const files: CloudFile[] = [
    ...cloudConfigOf(machineClass).write_files!.filter(({ path }) => machineClass.joinFiles.includes(path)),
    credentialFile(JSON.stringify(credential)),
    ...(name === undefined ? [] : [{ path: `${SETTINGS_FOLDER}/node-name`, permissions: "0644", content: name }]),
  ];
  const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
  const script = [
    readFileSync(packagePath("programs/cli/join/adopt.sh"), "utf8"),
    ...files.map(
      ({ path, permissions = "0644", content }) => `put ${[path, permissions, content].map(quoted).join(" ")}`,
    ),
    "start",
  ].join("\n");
  const lines = gzipSync(script)
    .toString("base64")
    .replace(/.{1,76}/g, "$&\n");
  return `base64 -d <<'END' | gunzip | bash\n${lines}END\n`;
}
