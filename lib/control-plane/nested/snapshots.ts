import type { EtcdSnapshotSettings } from "../../contracts/backups";
import { dependOn } from "../../core/ordering";
import type { IPki } from "../../pki/types";
import type { Snapshots } from "../snapshots";
import type { ControlPlaneSettings } from "../types";
import type { ApiServer } from "./api-server";
import { DATA, type Etcd } from "./etcd";
import { folder, mounts, tls } from "./layout";


interface Parts extends ControlPlaneSettings {
  readonly pki: IPki;
  readonly etcd: Etcd;
  readonly apiServer: ApiServer;
}

/** Backups as a copy of etcd's keys, which fits any number of members and any version of etcd. */
export function etcdSnapshots({ pki, etcd, apiServer, kubernetesVersion, podCidr, serviceCidr }: Parts): Snapshots {
  const volumes = {
    etcd: etcd.clientCertificate,
    encryption: apiServer.encryption,
    signing: { ...pki.serviceAccountKey(), keys: ["tls.crt"] },
  };
  const settings: EtcdSnapshotSettings = {
    urls: etcd.clientUrls,
    tls: tls("etcd"),
    encryptionFile: `${folder("encryption")}/config.json`,
    serviceAccountKeyFile: tls("signing").certificate,
    cluster: { kubernetesVersion, podCidr, serviceCidr },
  };
  return {
    command: "etcd-snapshots",
    settings,
    extension: ".jsonl.gz",
    volumes,
    mounts: mounts(...Object.keys(volumes)),
    firstStart: {
      storage: etcd.workload.resource,
      prepareWith: (container, needed) =>
        etcd.workload.addInitContainer(
          {
            ...container,
            command: [...container.command, `${DATA}/data`],
            mounts: { ...container.mounts, data: DATA },
          },
          needed,
        ),
      serveAfter: (load) => dependOn(apiServer.workload.resource, [load]),
    },
  };
}
