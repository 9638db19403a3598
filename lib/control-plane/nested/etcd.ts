import { Construct } from "constructs";
import { expr } from "../../core/terraform";
import type { SecretOrConfigMap } from "../../kubernetes/namespace";
import type { IPki } from "../../pki/types";
import { flags } from "../../workloads/flags";
import type { HostNamespace } from "../../workloads/host-namespace";
import { StatefulSet } from "../../workloads/replicated";
import { podLabels } from "../../workloads/workload";
import { etcdVolumes } from "./etcd-volumes";
import { ETCD as NAME, ETCD_PORTS as PORTS, mounts, tls } from "./layout";

export const DATA = "/var/lib/etcd";

export interface EtcdProps {
  readonly namespace: HostNamespace;
  readonly pki: IPki;
  readonly image: string;
  readonly members: number;
  readonly storageGiB: number;
}

/** etcd on a volume. It answers only to certificates of its own authority. */
export class Etcd extends Construct {
  public readonly workload: StatefulSet;
  public readonly clientUrls: string[];
  public readonly clientCertificate: SecretOrConfigMap;

  constructor(scope: Construct, id: string, props: EtcdProps) {
    super(scope, id);
    const { namespace, pki, storageGiB } = props;
    const domain = namespace.serviceHost(NAME);
    const members = Array.from({ length: props.members }, (_, index) => `${NAME}-${index}`);
    const url = (member: string, port: number): string => `https://${member}.${domain}:${port}`;
    this.clientUrls = members.map((member) => url(member, PORTS.client));
    this.clientCertificate = pki.issue("etcd-client", { authority: "etcd", commonName: "client", usages: ["client"] });

    const service = namespace.addService(this, NAME, {
      clusterIP: "None",
      // Members must find each other before any of them is ready.
      publishNotReadyAddresses: true,
      selector: podLabels(NAME),
      ports: Object.entries(PORTS).map(([name, port]) => ({ name, port })),
    });
    const certificate = pki.issue("etcd-member", {
      authority: "etcd",
      commonName: NAME,
      usages: ["server", "client"],
      // A member admits a peer only if one of these names resolves to its address, which a wildcard would not.
      dnsNames: [...members.map((member) => `${member}.${domain}`), "localhost"],
      ipAddresses: ["127.0.0.1"],
    });
    const files = tls("member");
    const health = { port: PORTS.metrics };

    this.workload = new StatefulSet(this, "workload", {
      namespace,
      name: NAME,
      replicas: members.length,
      storageGiB,
      dependsOn: [service, ...etcdVolumes(this, namespace, members, storageGiB)],
      // etcd reads its own certificate at each handshake, so only a new one of its CA needs a restart.
      volumes: { member: { ...certificate, revision: certificate.authorityRevision } },
      containers: [
        {
          name: NAME,
          image: props.image,
          env: { POD_NAME: { field: "metadata.name" } },
          command: [
            "/usr/local/bin/etcd",
            ...flags({
              name: "$(POD_NAME)",
              // Below the volume's root, which holds lost+found.
              "data-dir": `${DATA}/data`,
              // A quarter of the volume, up to the 8 GiB that etcd advises. The rest is for its log and for a copy.
              "quota-backend-bytes": expr`min(${storageGiB}, 32) * ${2 ** 28}`,
              "listen-client-urls": `https://0.0.0.0:${PORTS.client}`,
              "listen-peer-urls": `https://0.0.0.0:${PORTS.peer}`,
              "listen-metrics-urls": `http://0.0.0.0:${PORTS.metrics}`,
              "advertise-client-urls": url("$(POD_NAME)", PORTS.client),
              "initial-advertise-peer-urls": url("$(POD_NAME)", PORTS.peer),
              "initial-cluster": members.map((member) => `${member}=${url(member, PORTS.peer)}`),
              "initial-cluster-token": namespace.name,
              "client-cert-auth": true,
              "cert-file": files.certificate,
              "key-file": files.key,
              "trusted-ca-file": files.ca,
              "peer-client-cert-auth": true,
              "peer-cert-file": files.certificate,
              "peer-key-file": files.key,
              "peer-trusted-ca-file": files.ca,
            }),
          ],
          ports: PORTS,
          mounts: { ...mounts("member"), data: DATA },
          requests: { cpu: "100m", memory: "128Mi" },
          // A member without quorum or space is not cured by a restart.
          liveness: { ...health, path: "/health?serializable=true&exclude=NOSPACE" },
          readiness: { ...health, path: "/health?exclude=NOSPACE" },
        },
      ],
    });
  }
}
