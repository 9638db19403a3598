/** The programs that drive a cluster through its API. Each starts once the API serves, and so is upgraded after it. */
import type { Construct } from "constructs";
import type { IPki } from "../../pki/types";
import { flags } from "../../workloads/flags";
import type { Container, HttpProbe, Volume } from "../../workloads/pod-template";
import { Deployment } from "../../workloads/replicated";
import type { ControlPlaneSettings } from "../types";
import { type ApiClients, CLIENT_VOLUMES, KUBECONFIG } from "./api-client";
import type { ApiServer } from "./api-server";
import { CONTROLLER_PORTS, folder, mounts, tls } from "./layout";

export interface ComponentProps extends Pick<ControlPlaneSettings, "namespace" | "images" | "podCidr" | "serviceCidr"> {
  readonly replicas: number;
  readonly pki: IPki;
  readonly clients: ApiClients;
  readonly apiServer: ApiServer;
}

interface Component extends Pick<Container, "name" | "image" | "command" | "ports" | "requests" | "memoryShare"> {
  readonly user: string;
  readonly health: HttpProbe;
  readonly volumes?: Record<string, Volume>;
  readonly replicas?: number;
}

const COMPONENT_FLAGS = {
  kubeconfig: KUBECONFIG,
  "authentication-kubeconfig": KUBECONFIG,
  "authorization-kubeconfig": KUBECONFIG,
  profiling: false,
};

export function controllerManager(scope: Construct, props: ComponentProps): Deployment {
  const { pki } = props;
  const authority = pki.authority("cluster");
  return controller(scope, props, {
    ...component("controller-manager", props),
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
        // What pods verify the API with.
        "root-ca-file": `${folder("authority")}/${authority.bundleKey}`,
        "cluster-signing-cert-file": tls("authority").certificate,
        "cluster-signing-key-file": tls("authority").key,
        "service-account-private-key-file": tls("signing").key,
        // It would make the usual folder, which a read-only root does not let it.
        "flex-volume-plugin-dir": folder("plugins"),
      }),
    ],
    volumes: { authority, signing: pki.serviceAccountKey(), plugins: { emptyDir: {} } },
    requests: { cpu: "50m", memory: "128Mi" },
    memoryShare: 1 / 2,
  });
}

export function scheduler(scope: Construct, props: ComponentProps): Deployment {
  return controller(scope, props, {
    ...component("scheduler", props),
    image: props.images.scheduler,
    command: ["/usr/local/bin/kube-scheduler", ...flags(COMPONENT_FLAGS)],
    requests: { cpu: "20m", memory: "64Mi" },
    memoryShare: 1 / 4,
  });
}

/** What the two have in common. Each elects a leader among its pods. */
function component(
  name: keyof typeof CONTROLLER_PORTS,
  props: ComponentProps,
): Pick<Component, "name" | "user" | "replicas" | "ports" | "health"> {
  const port = CONTROLLER_PORTS[name];
  return {
    name,
    user: `system:kube-${name}`,
    replicas: props.replicas,
    ports: { https: port },
    health: { port, scheme: "HTTPS", path: "/healthz" },
  };
}

function controller(
  scope: Construct,
  props: ComponentProps,
  { user, health, volumes, replicas, ...container }: Component,
): Deployment {
  const { name } = container;
  return new Deployment(scope, name, {
    namespace: props.namespace,
    name,
    replicas,
    volumes: { ...volumes, ...props.clients.volumes(name, user) },
    containers: [{ ...container, mounts: mounts(...CLIENT_VOLUMES, ...Object.keys(volumes ?? {})), liveness: health }],
    dependsOn: [props.apiServer.workload.resource],
  });
}
