/** What a stack tells the `join-command` command of a machine class. */
import { type CloudFile, SETTINGS_FOLDER } from "./cloud-init";
import { DNS_LABEL } from "./names";

/** The value of a class's secret, as JSON, gzipped and in base64. It holds no token. */
export interface MachineClassDocument {
  readonly version: 1;
  readonly joinSecret: { readonly arn: string; readonly region: string };
  /** The text of the class's user data. */
  readonly userData: string;
  /** The files that the join needs, without the user's own. */
  readonly joinFiles: readonly string[];
  readonly machines: Readonly<Record<string, MachineSeed>>;
}

export interface MachineSeed {
  readonly metaData: object;
  readonly networkConfig?: object;
}

/** The cloud controller takes a name that starts with `i-` for an instance's. */
export function machineNameProblem(name: string): string | false {
  return (
    (!DNS_LABEL.test(name) || name.startsWith("i-")) &&
    `"${name}" cannot name a machine. Use up to 63 lower-case letters, digits and dashes, not starting with "i-".`
  );
}

export function classSecretName(clusterName: string, className: string): string {
  return `virtual-clusters/${clusterName}/machines/${className}`;
}

/** The join secret's value, where `files/machine.sh` looks for it. */
export function credentialFile(content: string): CloudFile {
  return { path: `${SETTINGS_FOLDER}/credential.json`, permissions: "0600", content };
}
