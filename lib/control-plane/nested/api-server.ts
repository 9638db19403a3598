import { Construct } from "constructs";
import { addressIn } from "../../contracts/ipv4";
import { API_PORT, FORWARDER_ADDRESS } from "../../contracts/ports";
import { json } from "../../core/terraform";
import type { SecretOrConfigMap } from "../../kubernetes/namespace";
import type { IPki } from "../../pki/types";
import { flags, literalArgument } from "../../workloads/flags";
import type { Container } from "../../workloads/pod-template";
import { Deployment } from "../../workloads/replicated";
import { podLabels } from "../../workloads/workload";
import { authenticationFlags } from "../authentication";
import type { ControlPlaneSettings } from "../types";
import { encryptionConfig } from "./encryption";
import type { Etcd } from "./etcd";
import { egressSelector } from "./konnectivity-server";
import { API_SERVER, API_SERVER_PORT, KUBELET_CLIENT_USER, folder, mounts, tls } from "./layout";
import { AUTHORIZATION_FILE, sealingFiles } from "./sealed-policy";
import { webhookEgress } from "./webhook-egress";

const PROXY_CLIENT_USER = "front-proxy-client";

export interface ApiServerProps extends Pick<
  ControlPlaneSettings,
  "namespace" | "endpoint" | "serviceCidr" | "authentication" | "sealedPolicy"
> {
  readonly image: string;
  readonly replicas: number;
  readonly clusterDomain: string;
  readonly pki: IPki;
  readonly etcd: Etcd;
  readonly requests?: Container["requests"];
  readonly auditPolicy: object | false;
  /** Flags that add to ours or replace them. */
  readonly extraFlags?: Readonly<Record<string, string>>;
}

/** The API server, behind the endpoint. */
export class ApiServer extends Construct {
  public readonly workload: Deployment;
  public readonly encryption: SecretOrConfigMap;
  /** Its certificate as a front proxy, which it also shows to the tunnel. */
  public readonly proxyClient: SecretOrConfigMap;

  constructor(scope: Construct, id: string, props: ApiServerProps) {
    super(scope, id);
    const { namespace, endpoint, pki, etcd } = props;
    const labels = podLabels(API_SERVER);
    this.encryption = encryptionConfig(this, namespace);
    this.proxyClient = pki.issue("proxy-client", {
      authority: "proxy",
      commonName: PROXY_CLIENT_USER,
      usages: ["client"],
    });

    const volumes: Record<string, SecretOrConfigMap> = {
      serving: servingCertificate(props),
      etcd: etcd.clientCertificate,
      kubelet: pki.issue("kubelet-client", {
        authority: "cluster",
        commonName: KUBELET_CLIENT_USER,
        usages: ["client"],
      }),
      proxy: this.proxyClient,
      signing: pki.serviceAccountKey(),
      encryption: this.encryption,
      settings: namespace.addConfigMap(this, API_SERVER, {
        "egress.json": json(egressSelector(namespace, tls("serving").ca, tls("proxy"))),
        ...(props.auditPolicy && { "audit.json": json(props.auditPolicy) }),
        ...(props.sealedPolicy && sealingFiles(props.sealedPolicy, folder("settings"))),
      }),
    };
    const apiServer: Container = {
      name: API_SERVER,
      image: props.image,
      command: ["/usr/local/bin/kube-apiserver", ...commandLine(props)],
      ports: { api: API_SERVER_PORT },
      mounts: mounts(...Object.keys(volumes)),
      requests: props.requests ?? { cpu: "250m", memory: "512Mi" },
      memoryShare: 1,
      // A restart does not cure etcd, and would end every watch.
      liveness: { port: API_SERVER_PORT, scheme: "HTTPS", path: "/livez?exclude=etcd" },
      readiness: { port: API_SERVER_PORT, scheme: "HTTPS", path: "/readyz" },
      netBindService: true,
    };

    this.workload = new Deployment(this, "workload", {
      namespace,
      name: API_SERVER,
      replicas: props.replicas,
      zones: endpoint.zoneNames,
      terminationGraceSeconds: 45,
      volumes,
      containers: [apiServer],
      dependsOn: [
        etcd.workload.resource,
        webhookEgress(this, namespace),
        namespace.addService(this, API_SERVER, { selector: labels, ports: [{ name: "api", port: API_SERVER_PORT }] }),
        ...endpoint.addListener("api", {
          port: API_PORT,
          targetPort: API_SERVER_PORT,
          podLabels: labels,
          healthPath: "/readyz",
        }),
      ],
    });
  }
}

function servingCertificate({
  pki,
  namespace,
  endpoint,
  serviceCidr,
  clusterDomain,
}: ApiServerProps): SecretOrConfigMap {
  return pki.issue("serving", {
    authority: "cluster",
    commonName: "kube-apiserver",
    usages: ["server"],
    dnsNames: [
      ...endpoint.certificateNames,
      namespace.serviceHost(API_SERVER),
      "kubernetes",
      "kubernetes.default",
      "kubernetes.default.svc",
      `kubernetes.default.svc.${clusterDomain}`,
    ],
    ipAddresses: [addressIn(serviceCidr, 1), FORWARDER_ADDRESS],
  });
}

/** The last of two flags of one name would win for some, and add to a list for others. So ours give way. */
function commandLine(props: ApiServerProps): string[] {
  const { extraFlags = {} } = props;
  const stays = (flag: string): boolean => !Object.keys(extraFlags).some((name) => flag.startsWith(`--${name}=`));
  const signIn = authenticationFlags(props.authentication, "https://kubernetes.default.svc");
  return [
    ...flags(apiServerFlags(props)).filter(stays),
    ...signIn.filter(stays).map(literalArgument),
    ...flags(extraFlags),
  ];
}

function apiServerFlags(props: ApiServerProps): Parameters<typeof flags>[0] {
  const { etcd, serviceCidr, auditPolicy, sealedPolicy, extraFlags = {} } = props;
  // The API server takes the file or the flags, never both.
  const isSealed = sealedPolicy && !Object.keys(extraFlags).some((flag) => flag.startsWith("authorization-"));
  return {
    "secure-port": API_SERVER_PORT,
    "tls-cert-file": tls("serving").certificate,
    "tls-private-key-file": tls("serving").key,
    "service-cluster-ip-range": serviceCidr,
    // The `kubernetes` Service points at the nodes' forwarder, for good: see objects/api-service.ts.
    "advertise-address": FORWARDER_ADDRESS,
    "endpoint-reconciler-type": "none",

    "etcd-servers": etcd.clientUrls,
    "etcd-cafile": tls("etcd").ca,
    "etcd-certfile": tls("etcd").certificate,
    "etcd-keyfile": tls("etcd").key,
    "encryption-provider-config": `${folder("encryption")}/config.json`,

    "client-ca-file": tls("serving").ca,
    "enable-bootstrap-token-auth": true,
    ...(isSealed
      ? { "authorization-config": `${folder("settings")}/${AUTHORIZATION_FILE}` }
      : { "authorization-mode": "Node,RBAC" }),
    "enable-admission-plugins": "NodeRestriction",
    "allow-privileged": true,
    "service-account-key-file": tls("signing").certificate,
    "service-account-signing-key-file": tls("signing").key,

    "egress-selector-config-file": `${folder("settings")}/egress.json`,
    "kubelet-certificate-authority": tls("kubelet").ca,
    "kubelet-client-certificate": tls("kubelet").certificate,
    "kubelet-client-key": tls("kubelet").key,
    "kubelet-preferred-address-types": "InternalIP",

    "proxy-client-cert-file": tls("proxy").certificate,
    "proxy-client-key-file": tls("proxy").key,
    "requestheader-client-ca-file": tls("proxy").ca,
    "requestheader-allowed-names": PROXY_CLIENT_USER,
    "requestheader-username-headers": "X-Remote-User",
    "requestheader-group-headers": "X-Remote-Group",
    "requestheader-extra-headers-prefix": "X-Remote-Extra-",

    // To the pod's output, where the host's log collector finds it.
    ...(auditPolicy && { "audit-policy-file": `${folder("settings")}/audit.json`, "audit-log-path": "-" }),

    profiling: false,
    // Keeps serving while the load balancer's health checks notice that this pod is going.
    "shutdown-delay-duration": "15s",
    "shutdown-send-retry-after": true,
  };
}
