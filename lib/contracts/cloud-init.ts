/** A command for cloud-init: a line for `sh`, or a program and its arguments. */
export type CloudCommand = string | readonly string[];

export interface CloudFile {
  readonly path: string;
  readonly content: string;
  /** In octal, like `"0644"`. */
  readonly permissions?: string;
  readonly owner?: string;
  readonly encoding?: "b64" | "gz+b64";
  readonly append?: boolean;
  readonly defer?: boolean;
}

/** A cloud-config document, in cloud-init's own words. The common keys are typed, and any other passes. */
export interface CloudConfig {
  readonly write_files?: readonly CloudFile[];
  readonly bootcmd?: readonly CloudCommand[];
  readonly runcmd?: readonly CloudCommand[];
  readonly packages?: readonly string[];
  readonly mounts?: readonly (readonly string[])[];
  readonly ca_certs?: { readonly trusted?: readonly string[]; readonly remove_defaults?: boolean };
  readonly ntp?: { readonly enabled?: boolean; readonly servers?: readonly string[] };
  readonly ssh_authorized_keys?: readonly string[];
  readonly [key: string]: unknown;
}

export const CLOUD_CONFIG_HEADER = "#cloud-config\n";

export function withFile(config: CloudConfig | undefined, file: CloudFile): CloudConfig {
  return { ...config, write_files: [...(config?.write_files ?? []), file] };
}

/** Where a node keeps what it joins with. */
export const SETTINGS_FOLDER = "/etc/virtual-clusters";
