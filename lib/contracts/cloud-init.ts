/** A file that cloud-init writes. */
export interface CloudFile {
  /** Its absolute path. */
  readonly path: string;
  /** Its text, in the given encoding. */
  readonly content: string;
  /**
   * In octal, like `"0644"`.
   * @default "0644"
   */
  readonly permissions?: string;
  /**
   * Its user and group.
   * @default "root:root"
   */
  readonly owner?: string;
  /**
   * How `content` is encoded.
   * @default - it is plain text
   */
  readonly encoding?: "b64" | "gz+b64";
  /**
   * Whether it is added to a file that exists.
   * @default false
   */
  readonly append?: boolean;
  /**
   * Whether it is written after users are made and packages installed.
   * @default false
   */
  readonly defer?: boolean;
}

/** A cloud-config document, in cloud-init's own words. The common keys are typed, and any other passes. */
export interface CloudConfig {
  /**
   * Files to write before the join.
   * @default - none
   */
  readonly write_files?: readonly CloudFile[];
  /**
   * Commands for early in every boot: each a line for `sh`, or a program and its arguments.
   * @default - none
   */
  readonly bootcmd?: readonly (string | readonly string[])[];
  /**
   * The same, for the first boot, before the join.
   * @default - none
   */
  readonly runcmd?: readonly (string | readonly string[])[];
  /**
   * Packages to install.
   * @default - none
   */
  readonly packages?: readonly string[];
  /**
   * Entries of `/etc/fstab`, each as a list of its fields.
   * @default - none
   */
  readonly mounts?: readonly (readonly string[])[];
  /**
   * The authorities that the machine trusts.
   * @default - the image's
   */
  readonly ca_certs?: {
    /**
     * More certificates, in PEM.
     * @default - none
     */
    readonly trusted?: readonly string[];
    /**
     * Whether the image's own go.
     * @default false
     */
    readonly remove_defaults?: boolean;
  };
  /**
   * How the clock is set.
   * @default - as in the image
   */
  readonly ntp?: {
    /**
     * Whether cloud-init sets up a client.
     * @default true
     */
    readonly enabled?: boolean;
    /**
     * The servers to ask.
     * @default - the distribution's
     */
    readonly servers?: readonly string[];
  };
  /**
   * Public keys for the image's default user.
   * @default - none
   */
  readonly ssh_authorized_keys?: readonly string[];
  readonly [key: string]: unknown;
}

export const CLOUD_CONFIG_HEADER = "#cloud-config\n";

export function withFile(config: CloudConfig | undefined, file: CloudFile): CloudConfig {
  return { ...config, write_files: [...(config?.write_files ?? []), file] };
}

/** Where a node keeps what it joins with. */
export const SETTINGS_FOLDER = "/etc/virtual-clusters";
