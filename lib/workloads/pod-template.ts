/** Turns a short description of a pod into a template that passes the `restricted` Pod Security level. */
import type { IContainer, IPodTemplateSpec, IProbe, ITopologySpreadConstraint, IVolume } from "kubernetes-models/v1";
import { expr, text } from "../core/terraform";
import type { SecretOrConfigMap } from "../kubernetes/namespace";
import { type Tenancy, heapLimit, memoryLimitMiB, memoryQuantity } from "./tenancy";

/** The program of the stock Node image. Every other that runs on the host is in Go. */
export const NODE = "/usr/local/bin/node";
/** The user of distroless images. It is a number, so that the kubelet can tell that it is not root. */
const USER = 65532;
const REVISION = "virtual-clusters/revision";
const ZONE_LABEL = "topology.kubernetes.io/zone";

export interface HttpProbe {
  readonly path: string;
  readonly port: number;
  readonly scheme?: "HTTP" | "HTTPS";
  /** How long after the container's start it is first asked. @default 0 */
  readonly delaySeconds?: number;
}

export interface Container {
  readonly name: string;
  readonly image: string;
  /** The program and its arguments. Kubernetes expands `$(NAME)` in them: see `literalArgument`. */
  readonly command: readonly string[];
  /** Values, or fields of the pod such as `metadata.name`. */
  readonly env?: Readonly<Record<string, string | { readonly field: string }>>;
  readonly ports?: Readonly<Record<string, number>>;
  /** Where each of the pod's volumes appears, by the volume's name. */
  readonly mounts?: Readonly<Record<string, string>>;
  readonly requests: { readonly cpu: string; readonly memory: string };
  /** Its memory limit, as a part of the cluster's `controlPlaneMemoryGiB`. @default 1 / 8 */
  readonly memoryShare?: number;
  readonly liveness?: HttpProbe;
  readonly readiness?: HttpProbe;
  /** For a binary with that file capability, which cannot start without it. */
  readonly netBindService?: boolean;
}

/** A Secret or ConfigMap, or any other source in the API's terms, such as `{ emptyDir: {} }`. */
export type Volume = SecretOrConfigMap | Omit<IVolume, "name">;

export interface Pod {
  readonly containers: readonly Container[];
  readonly initContainers?: readonly Container[];
  readonly volumes?: Readonly<Record<string, Volume>>;
  readonly annotations?: Readonly<Record<string, string>>;
  /** The only zones to run in. @default - any */
  readonly zones?: string[];
  /** Whether the pods must, or only should, be spread evenly over zones. @default - they go anywhere */
  readonly spread?: "required" | "preferred";
  /** @default 30 */
  readonly terminationGraceSeconds?: number;
  /** Whether the pod gets a token for the host's own API. @default false */
  readonly hostToken?: boolean;
}

export function isSecretOrConfigMap(volume: Volume): volume is SecretOrConfigMap {
  return "kind" in volume;
}

export function podTemplate(
  pod: Pod,
  tenancy: Tenancy,
  labels: Record<string, string>,
  serviceAccountName?: string,
): Required<IPodTemplateSpec> {
  const volumes = Object.entries(pod.volumes ?? {});
  const revisions = volumes.flatMap(([, volume]) =>
    isSecretOrConfigMap(volume) && volume.revision ? [volume.revision] : [],
  );
  const revision = revisions.length > 0 && { [REVISION]: expr`sha1(join("", ${revisions}))` };
  const writable = new Set(volumes.filter(([, volume]) => "emptyDir" in volume).map(([name]) => name));
  const container = (it: Container): IContainer =>
    containerSpec(it, tenancy, (volume) => volume in (pod.volumes ?? {}) && !writable.has(volume));
  return {
    metadata: { labels, annotations: { ...pod.annotations, ...revision } },
    spec: {
      serviceAccountName,
      automountServiceAccountToken: pod.hostToken ?? false,
      enableServiceLinks: false,
      terminationGracePeriodSeconds: pod.terminationGraceSeconds,
      ...tenancy.scheduling,
      affinity: pod.zones && {
        nodeAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: {
            nodeSelectorTerms: [
              { matchExpressions: [{ key: ZONE_LABEL, operator: "In", values: pod.zones }] },
              { matchExpressions: [{ key: ZONE_LABEL, operator: "DoesNotExist" }] },
            ],
          },
        },
      },
      topologySpreadConstraints: pod.spread && spread(labels, pod.spread),
      securityContext: {
        runAsNonRoot: true,
        runAsUser: USER,
        runAsGroup: USER,
        fsGroup: USER,
        fsGroupChangePolicy: "OnRootMismatch",
        seccompProfile: { type: "RuntimeDefault" },
      },
      initContainers: pod.initContainers?.map(container),
      containers: pod.containers.map(container),
      volumes: volumes.map(([name, volume]) => ({ name, ...(isSecretOrConfigMap(volume) ? source(volume) : volume) })),
    },
  };
}

function spread(matchLabels: Record<string, string>, zones: Pod["spread"]): ITopologySpreadConstraint[] {
  const evenly = { maxSkew: 1, labelSelector: { matchLabels }, nodeTaintsPolicy: "Honor" } as const;
  return [
    {
      ...evenly,
      topologyKey: ZONE_LABEL,
      whenUnsatisfiable: zones === "required" ? "DoNotSchedule" : "ScheduleAnyway",
    },
    { ...evenly, topologyKey: "kubernetes.io/hostname", whenUnsatisfiable: "ScheduleAnyway" },
  ];
}

function source({ kind, name, keys, optional }: SecretOrConfigMap): Omit<IVolume, "name"> {
  const items = keys?.map((key) => ({ key, path: key }));
  return kind === "Secret"
    ? { secret: { secretName: name, items, optional, defaultMode: 0o440 } }
    : { configMap: { name, items, optional } };
}

function containerSpec(container: Container, tenancy: Tenancy, isReadOnly: (volume: string) => boolean): IContainer {
  const { liveness, readiness, requests, memoryShare = 1 / 8 } = container;
  const limit = memoryLimitMiB(tenancy, memoryShare, requests.memory);
  const env: Container["env"] = {
    ...heapLimit(container.command[0] === NODE ? "node" : "go", limit),
    ...container.env,
  };
  return {
    name: container.name,
    image: text(container.image),
    command: container.command.map(text),
    env: Object.entries(env).map(([name, value]) =>
      typeof value === "string"
        ? { name, value: text(value) }
        : { name, valueFrom: { fieldRef: { fieldPath: value.field } } },
    ),
    ports: Object.entries(container.ports ?? {}).map(([name, containerPort]) => ({ name, containerPort })),
    volumeMounts: Object.entries(container.mounts ?? {}).map(([name, mountPath]) => ({
      name,
      mountPath,
      readOnly: isReadOnly(name),
    })),
    resources: { requests, limits: { memory: memoryQuantity(limit) } },
    // Five minutes to start, asked every second so that a quick start is seen at once.
    startupProbe: liveness && probe(liveness, { periodSeconds: 1, failureThreshold: 300 }),
    livenessProbe: liveness && probe(liveness, { periodSeconds: 10, failureThreshold: 8 }),
    readinessProbe: readiness && probe(readiness, { periodSeconds: 1, failureThreshold: 3 }),
    terminationMessagePolicy: "FallbackToLogsOnError",
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      // The provider sends `false` for these when left out, which would override the pod's.
      runAsNonRoot: true,
      capabilities: { drop: ["ALL"], add: container.netBindService ? ["NET_BIND_SERVICE"] : undefined },
    },
  };
}

function probe({ path, port, scheme, delaySeconds }: HttpProbe, timing: IProbe): IProbe {
  return {
    httpGet: { path, port, scheme },
    initialDelaySeconds: delaySeconds,
    timeoutSeconds: 10,
    ...timing,
  };
}

/** For a Job. Each run reads its volumes afresh, so it needs no mark of their revision. Each try has a pod, which keeps its log. */
export function runOnce({ metadata, spec }: Required<IPodTemplateSpec>): IPodTemplateSpec {
  const { [REVISION]: _, ...annotations } = metadata.annotations ?? {};
  return {
    metadata: { ...metadata, annotations: Object.keys(annotations).length > 0 ? annotations : undefined },
    spec: { ...spec, restartPolicy: "Never" },
  };
}
