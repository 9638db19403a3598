/** The programs that drive a cluster through its API. Each starts once the API serves, and so is upgraded after it. */
import type { Construct } from "constructs";
import type { Mountable } from "../../core/kubernetes";
import { type Container, type HttpProbe, flags } from "../../host/pod-template";
import { Deployment } from "../../host/workload";
import type { IPki } from "../../pki/types";
import type { ControlPlaneSettings } from "../types";
import { type ApiClients, CLIENT_VOLUMES, KUBECONFIG } from "./api-client";
import type { ApiServer } from "./api-server";
import { CSR_APPROVER_USER, mounts, tls } from "./layout";

export interface ControllerProps extends ControlPlaneSettings {
  readonly pki: IPki;
  readonly clients: ApiClients;
  readonly apiServer: ApiServer;
}

interface Controller extends Pick<Container, "name" | "image" | "command" | "requests"> {
  readonly user: string;
  readonly health: HttpProbe;
  readonly volumes?: Record<string, Mountable>;
}

const COMPONENT_FLAGS = {
  kubeconfig: KUBECONFIG,
  "authentication-kubeconfig": KUBECONFIG,
  "authorization-kubeconfig": KUBECONFIG,
  profiling: false,
};

export function controllerManager(scope: Construct, props: ControllerProps): Deployment {
  const { pki } = props;
  return controller(scope, props, {
    name: "controller-manager",
    user: "system:kube-controller-manager",
    image: props.images.controllerManager,
    command: [
      "/usr/local/bin/kube-controller-manager",
      ...flags({
        ...COMPONENT_FLAGS,
        "cluster-name": props.namespace.name,
        controllers: "*,bootstrapsigner,tokencleaner",
        "use-service-account-credentials": true,
        "allocate-node-cidrs": true,
        "cluster-cidr": props.podCidr,
        "service-cluster-ip-range": props.serviceCidr,
        "root-ca-file": tls("client").ca,
        "cluster-signing-cert-file": tls("authority").certificate,
        "cluster-signing-key-file": tls("authority").key,
        "service-account-private-key-file": tls("signing").key,
        // It makes this folder if it is missing, which a read-only root would not let it.
        "flex-volume-plugin-dir": "/etc/kubernetes",
      }),
    ],
    volumes: { authority: pki.authority("cluster"), signing: pki.serviceAccountKey() },
    requests: { cpu: "50m", memory: "128Mi" },
    health: { port: 10257, scheme: "HTTPS", path: "/healthz" },
  });
}

export function scheduler(scope: Construct, props: ControllerProps): Deployment {
  return controller(scope, props, {
    name: "scheduler",
    user: "system:kube-scheduler",
    image: props.images.scheduler,
    command: ["/usr/local/bin/kube-scheduler", ...flags(COMPONENT_FLAGS)],
    requests: { cpu: "20m", memory: "64Mi" },
    health: { port: 10259, scheme: "HTTPS", path: "/healthz" },
  });
}

/** Approves kubelets' serving certificates, which nothing in Kubernetes does. */
export function csrApprover(scope: Construct, props: ControllerProps): Deployment {
  return controller(scope, props, {
    name: "csr-approver",
    user: CSR_APPROVER_USER,
    image: props.images.csrApprover,
    command: [
      "/ko-app/kubelet-csr-approver",
      ...flags({
        kubeconfig: KUBECONFIG,
        // Nodes' names resolve only in their own network, and an EC2 node has up to three beside its instance id.
        "bypass-dns-resolution": true,
        "bypass-hostname-check": true,
        "allowed-dns-names": 4,
      }),
    ],
    requests: { cpu: "5m", memory: "32Mi" },
    health: { port: 8081, path: "/healthz" },
  });
}

function controller(
  scope: Construct,
  props: ControllerProps,
  { user, health, volumes, ...container }: Controller,
): Deployment {
  const { name } = container;
  return new Deployment(scope, name, {
    namespace: props.namespace,
    name,
    volumes: { ...volumes, ...props.clients.volumes(name, user) },
    containers: [{ ...container, mounts: mounts(...CLIENT_VOLUMES, ...Object.keys(volumes ?? {})), liveness: health }],
    dependsOn: [props.apiServer.workload.resource],
  });
}
