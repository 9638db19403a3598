import { Token } from "cdktf";
import type { KubernetesObject } from "../../contracts/objects";
import { type Path, type Problem, type Values, isMap } from "../../core/value-path";
import { withoutServerFields } from "./server-fields";

/** The file and line of each object that was read from YAML. */
export const ORIGINS = new WeakMap<object, string>();

interface Flattened {
  readonly objects: { readonly object: KubernetesObject; readonly path: Path }[];
  readonly problems: Problem[];
}

/** The objects that a manifest stands for: itself, or a List's items. */
export function flatten(manifest: unknown, path: Path, found: Flattened = { objects: [], problems: [] }): Flattened {
  const report = (message: string, ...steps: string[]): Flattened => {
    found.problems.push({ path: [...path, ...steps], message });
    return found;
  };
  if (!isMap(manifest)) {
    // The items of a list that is a Terraform value are tokens only as a list.
    if (Token.isUnresolved(manifest) || Token.isUnresolved([manifest])) {
      return report("is not an object that is known at synth: only its fields may be Terraform values.");
    }
    return report(
      Array.isArray(manifest)
        ? "is a list. Give its items one by one, or as the items of a List."
        : "is not an object. Give a Kubernetes object or a List, or YAML through Manifests.fromYaml.",
    );
  }
  if (isList(manifest)) {
    const items = manifest.items ?? [];
    if (!Array.isArray(items) || Token.isUnresolved(items)) {
      return report("is not a list that is known at synth. Give a list of objects.", "items");
    }
    // The API leaves the kind out of the items of a list like ConfigMapList.
    const implied = { apiVersion: manifest.apiVersion, kind: String(manifest.kind).slice(0, -"List".length) };
    items.forEach((item: unknown, index) => {
      const whole = isMap(item) && !item.kind && implied.kind ? { ...implied, ...item } : item;
      if (item !== null) flatten(whole, [...path, "items", index], found);
    });
    return found;
  }
  const { apiVersion, kind } = manifest;
  if (String(apiVersion).startsWith("kustomize.config.k8s.io/")) {
    return report("is for Kustomize, and no cluster takes it. Give what `kubectl kustomize` prints.");
  }
  const metadata =
    isMap(manifest.metadata) || Token.isUnresolved(manifest.metadata) ? (manifest.metadata as Values) : {};
  const fields = { apiVersion, kind, "metadata.name": metadata.name };
  const missing = Object.entries(fields).flatMap(([name, value]) =>
    value === "" || (value ?? null) === null ? name : [],
  );
  if (missing.length > 0) return report(`lacks ${missing.join(" and ")}. The keeper needs that to find it again.`);

  // YAML makes a number of `1.10` and a boolean of `no`, which the API refuses here.
  const texts: [string[], unknown][] = [
    ...Object.entries({ ...fields, "metadata.namespace": metadata.namespace }).map(
      ([name, value]): [string[], unknown] => [name.split("."), value],
    ),
    ...["labels", "annotations"].flatMap((map) =>
      Object.entries(isMap(metadata[map]) ? metadata[map] : {}).map(([key, value]): [string[], unknown] => [
        ["metadata", map, key],
        value,
      ]),
    ),
  ];
  for (const [steps, value] of texts) {
    if (typeof (value ?? "") !== "string" && !Token.isUnresolved(value))
      report("is not text. Put it in quotes.", ...steps);
  }
  found.objects.push({ object: withoutServerFields(manifest as KubernetesObject), path });
  return found;
}

/** A custom kind may end in "List" too, and have `items` of its own. */
function isList({ kind, items, metadata }: Values): boolean {
  if (kind === "List") return true;
  if (typeof kind !== "string" || !kind.endsWith("List") || items === undefined) return false;
  const holdsObjects = Array.isArray(items) && items.length > 0 && items.every((item) => isMap(item) && item.metadata);
  return holdsObjects || !(isMap(metadata) && metadata.name);
}
