import { type KubernetesObject, apiGroup } from "../../contracts/objects";
import { type Path, isMap, toPath, valueAt } from "../../core/value-path";

/** An object with one of these was read from a cluster. */
const MARKS = ["uid", "resourceVersion", "creationTimestamp", "managedFields"];

const annotation = (name: string): Path => ["metadata", "annotations", name];
const jobLabels = (...map: string[]): Path[] =>
  ["controller-uid", "job-name"].flatMap((name) => [name, `batch.kubernetes.io/${name}`]).map((name) => [...map, name]);

const OF_EVERY_KIND: readonly (Path | string)[] = [
  "status",
  ...[...MARKS, "generation", "selfLink", "deletionTimestamp", "deletionGracePeriodSeconds"].map((it) => [
    "metadata",
    it,
  ]),
  // An owner has another uid here, so the object would be collected as garbage.
  "metadata.ownerReferences",
  annotation("kubectl.kubernetes.io/last-applied-configuration"),
];

/** What the other cluster chose for the object, and this one must choose anew. */
function assigned(object: KubernetesObject): readonly (Path | string)[] {
  switch (`${apiGroup(object)}/${object.kind}`) {
    case "/Service":
      if (valueAt(object, "spec.clusterIP") === "None") return [];
      return ["spec.clusterIP", "spec.clusterIPs", "spec.healthCheckNodePort"];
    case "/Pod":
      return ["spec.nodeName"];
    case "/PersistentVolume":
      return ["spec.claimRef.uid", "spec.claimRef.resourceVersion"];
    case "/PersistentVolumeClaim": {
      const wasChosen = valueAt(object, annotation("pv.kubernetes.io/bound-by-controller"));
      return [
        ...(wasChosen ? ["spec.volumeName"] : []),
        annotation("pv.kubernetes.io/bind-completed"),
        annotation("pv.kubernetes.io/bound-by-controller"),
        annotation("volume.kubernetes.io/selected-node"),
      ];
    }
    case "apps/Deployment":
      return [annotation("deployment.kubernetes.io/revision")];
    case "apps/DaemonSet":
      return [annotation("deprecated.daemonset.template.generation")];
    case "batch/Job":
      if (valueAt(object, "spec.manualSelector")) return [];
      return [
        "spec.selector",
        ...jobLabels("metadata", "labels"),
        ...jobLabels("spec", "template", "metadata", "labels"),
      ];
    default:
      return [];
  }
}

/** What `kubectl get` printed, as another cluster can take it. Any other object is returned as it is. */
export function withoutServerFields(object: KubernetesObject): KubernetesObject {
  if (!MARKS.some((field) => valueAt(object, ["metadata", field]))) return object;
  return [...OF_EVERY_KIND, ...assigned(object)].map(toPath).reduce<unknown>(without, object) as KubernetesObject;
}

function without(data: unknown, [step = "", ...rest]: Path): unknown {
  if (!isMap(data) || !(step in data)) return data;
  const { [step]: value, ...others } = data;
  return rest.length === 0 ? others : { ...data, [step]: without(value, rest) };
}
