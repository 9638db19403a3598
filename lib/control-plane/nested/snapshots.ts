import type { EtcdSnapshotSettings } from "../../contracts/backups";
import { dependOn } from "../../core/ordering";
import type { IPki } from "../../pki/types";
import type { Snapshots } from "../snapshots";
import type { ApiServer } from "./api-server";
import type { Etcd } from "./etcd";
import { folder, mounts, tls } from "./layout";

interface Parts extends Pick<EtcdSnapshotSettings, "cluster"> {
  readonly pki: IPki;
  readonly etcd: Etcd;
  readonly apiServer: ApiServer;
}

/** Backups as a copy of etcd's keys, which fits any number of members and any version of etcd. */
export function etcdSnapshots({ pki, etcd, apiServer, cluster }: Parts): Snapshots {
  const volumes = {
    etcd: etcd.clientCertificate,
    encryption: apiServer.encryption,
    signing: { ...pki.serviceAccountKey(), keys: ["tls.crt"] },
  };
  const settings: EtcdSnapshotSettings = {
    ...etcd.access,
    encryptionFile: `${folder("encryption")}/config.json`,
    serviceAccountKeyFile: tls("signing").certificate,
    cluster,
  };
  return {
    command: "etcd-snapshots",
    settings,
    extension: ".jsonl.gz",
    volumes,
    mounts: mounts(...Object.keys(volumes)),
    hostRules: [],
    readsStagedCopy: true,
    firstStart: () => ({
      storage: etcd.workload.resource,
      serveAfter: (load) => dependOn(apiServer.workload.resource, [load]),
    }),
  };
}
