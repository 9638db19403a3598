import { Construct } from "constructs";
import { ETCD, type EtcdAccess, HISTORY_CONFIG_MAP, type MemberSettings } from "../../contracts/etcd";
import { json, numberExpr } from "../../core/terraform";
import type { SecretOrConfigMap } from "../../kubernetes/namespace";
import { APPLY, rule } from "../../kubernetes/rbac";
import type { IPki } from "../../pki/types";
import { type Container, NODE } from "../../workloads/pod-template";
import { StatefulSet } from "../../workloads/replicated";
import { smallProgram } from "../../workloads/small-program";
import { podLabels } from "../../workloads/workload";
import type { ControlPlaneSettings, Upkeep } from "../types";
import { guardEtcdVolumes } from "./etcd-volumes";
import { ETCD_PORTS as PORTS, folder, mounts, tls } from "./layout";

const VOLUME = "/var/lib/etcd";
/** Below the volume's root, which holds lost+found. */
const DATA = `${VOLUME}/data`;
/** Among the data, so that an etcd whose data vanishes under it cannot start again empty. */
const CONFIG = `${DATA}/config.json`;
const NAMES = [0, 1, 2].map((index) => `${ETCD}-${index}`);

export interface EtcdProps extends Pick<ControlPlaneSettings, "namespace" | "images" | "startsFromBackup"> {
  readonly pki: IPki;
  readonly members: number;
  readonly storageGiB: number;
}

/** etcd on volumes. It answers only to certificates of its own authority. The keeper adds and removes its members. */
export class Etcd extends Construct {
  public readonly workload: StatefulSet;
  /** Those of the members that it should have. */
  public readonly clientUrls: string[];
  public readonly clientCertificate: SecretOrConfigMap;
  /** For a pod that has the client's certificate as its volume `etcd`. */
  public readonly access: EtcdAccess;
  public readonly upkeep: Upkeep;

  constructor(scope: Construct, id: string, props: EtcdProps) {
    super(scope, id);
    const { namespace, pki, images, storageGiB, members: count } = props;
    const host = (member: string): string => `${member}.${namespace.serviceHost(ETCD)}`;
    const members = NAMES.map((name) => ({
      name,
      clientUrl: `https://${host(name)}:${PORTS.client}`,
      peerUrl: `https://${host(name)}:${PORTS.peer}`,
    }));
    this.clientUrls = members.slice(0, count).map(({ clientUrl }) => clientUrl);
    this.clientCertificate = pki.issue("etcd-client", { authority: "etcd", commonName: "client", usages: ["client"] });
    this.access = { members, tls: tls("etcd") };

    const service = namespace.addService(this, ETCD, {
      clusterIP: "None",
      // Members must find each other before any of them is ready.
      publishNotReadyAddresses: true,
      selector: podLabels(ETCD),
      ports: Object.entries(PORTS).map(([name, port]) => ({ name, port })),
    });
    const certificate = pki.issue("etcd-member", {
      authority: "etcd",
      commonName: ETCD,
      usages: ["server", "client"],
      // A member admits a peer only if one of these names resolves to its address, which a wildcard would not.
      dnsNames: [...NAMES.map(host), "localhost"],
      ipAddresses: ["127.0.0.1"],
    });
    // A quarter of the volume, up to the 8 GiB that etcd advises. The rest is for its log and for a copy.
    const quotaBytes = numberExpr`min(${storageGiB}, 32) * ${2 ** 28}`;
    const settings: MemberSettings = {
      members,
      tls: tls("member"),
      dataFolder: DATA,
      configFile: CONFIG,
      historyFolder: folder("history"),
      startsFromBackup: props.startsFromBackup,
      config: commonConfig(quotaBytes),
    };

    this.workload = new StatefulSet(this, "workload", {
      namespace,
      name: ETCD,
      replicas: count,
      storageGiB,
      dependsOn: [service, guardEtcdVolumes(this, namespace, NAMES, storageGiB)],
      volumes: {
        // etcd reads its own certificate at each handshake, so only a new one of its CA needs a restart.
        member: { ...certificate, revision: certificate.authorityRevision },
        // Each start reads it anew, so a new one restarts nothing.
        program: { ...smallProgram(this, namespace, "etcd-member"), revision: undefined },
        history: { kind: "ConfigMap", name: HISTORY_CONFIG_MAP, optional: true },
      },
      initContainers: [prepare(images.keeper, settings)],
      containers: [member(images.etcd)],
    });
    const claims = NAMES.map((name) => `data-${name}`);
    this.upkeep = {
      chores: { etcdMembers: { ...this.access, count, storageGiB }, etcdSpace: { ...this.access, quotaBytes } },
      // The certificate is read anew for each round.
      volumes: { etcd: { ...this.clientCertificate, revision: undefined } },
      mounts: mounts("etcd"),
      hostRules: [
        rule("", ["configmaps"], APPLY, [HISTORY_CONFIG_MAP]),
        rule("apps", ["statefulsets/scale"], ["get", "patch"], [ETCD]),
        rule("", ["pods"], ["delete"], NAMES),
        rule("", ["persistentvolumeclaims"], ["get", "patch", "delete"], claims),
      ],
    };
  }
}

function commonConfig(quotaBytes: number): object {
  const { certificate, key, ca } = tls("member");
  const security = { "client-cert-auth": true, "cert-file": certificate, "key-file": key, "trusted-ca-file": ca };
  return {
    "quota-backend-bytes": quotaBytes,
    // etcd holds its log in memory and on disk by the number of entries, and one entry may have 1.5 MiB. With its own
    // thousands, rewriting one large object would outgrow both the limit and the volume, and again at each restart.
    "snapshot-count": 200,
    "snapshot-catchup-entries": 200,
    "max-wals": 2,
    "listen-client-urls": `https://0.0.0.0:${PORTS.client}`,
    "listen-peer-urls": `https://0.0.0.0:${PORTS.peer}`,
    "listen-metrics-urls": `http://0.0.0.0:${PORTS.metrics}`,
    "client-transport-security": security,
    "peer-transport-security": security,
    // The keeper and backups speak JSON. Unlike the flag, the file's setting is off by default.
    "enable-grpc-gateway": true,
  };
}

/** Decides whether and how the member starts, and writes its configuration. */
function prepare(image: string, settings: MemberSettings): Container {
  return {
    name: "prepare",
    image,
    env: { POD_NAME: { field: "metadata.name" } },
    command: [NODE, `${folder("program")}/main.js`, "$(POD_NAME)", json(settings)],
    mounts: { ...mounts("member", "program", "history"), data: VOLUME },
    requests: { cpu: "100m", memory: "64Mi" },
  };
}

function member(image: string): Container {
  return {
    name: ETCD,
    image,
    command: ["/usr/local/bin/etcd", `--config-file=${CONFIG}`],
    ports: PORTS,
    mounts: { ...mounts("member"), data: VOLUME },
    requests: { cpu: "100m", memory: "128Mi" },
    memoryShare: 1 / 2,
    // A member without quorum or space is not cured by a restart.
    liveness: { port: PORTS.metrics, path: "/health?serializable=true&exclude=NOSPACE" },
    readiness: { port: PORTS.metrics, path: "/health?exclude=NOSPACE" },
  };
}
