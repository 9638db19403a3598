import type { FileTree } from "../file-tree";

/** What cloud-init's NoCloud data source reads. */
export interface NoCloudSeed {
  readonly userData: string | Buffer;
  readonly metaData: string;
  readonly networkConfig?: string;
}

export function seedFiles({ userData, metaData, networkConfig = "config: disabled\n" }: NoCloudSeed): FileTree {
  const folder = "/var/lib/cloud/seed/nocloud";
  return {
    [`${folder}/user-data`]: userData,
    [`${folder}/meta-data`]: metaData,
    [`${folder}/network-config`]: networkConfig,
  };
}
