import { isDeepStrictEqual } from "node:util";
import { Token } from "cdktf";
import type { Construct } from "constructs";
import { type KubernetesList, type KubernetesObject, describeObject, objectKey } from "../contracts/objects";
import { refuse } from "../core/errors";
import { explain } from "../core/value-path";
import { ORIGINS, flatten } from "./manifests/flatten";
import { dataProblems } from "./manifests/plain-data";

/** The objects that a keeper applies, each once. */
export class ObjectList {
  /** The library's and the user's. Both grow until synth. */
  public readonly own: KubernetesObject[] = [];
  public readonly manifests: KubernetesObject[] = [];
  private readonly byKey = new Map<string, KubernetesObject>();

  constructor(private readonly scope: Construct) {}

  /** Gives the objects that were given, with each List's items in its place. */
  public add(list: "own" | "manifests", given: readonly (KubernetesObject | KubernetesList)[]): KubernetesObject[] {
    if (list === "manifests") refuse(this.scope, explain(dataProblems([...given], ["manifests"])));
    const found = given.map((manifest, index) => flatten(manifest, ["manifests", index]));
    refuse(this.scope, explain(found.flatMap(({ problems }) => problems)));
    const objects = found.flatMap((it) => it.objects.map(({ object }) => object));
    refuse(
      this.scope,
      objects.map((object) => {
        const known = this.byKey.get(objectKey(object));
        if (!known) {
          this.byKey.set(objectKey(object), object);
          this[list].push(object);
        }
        return (
          known &&
          !isDeepStrictEqual(known, object) &&
          `${printable(object)} is given twice${origins(known, object)}, with different content. Rename yours, or turn off the part of the cluster that brings the other.`
        );
      }),
    );
    return objects;
  }
}

function printable(object: KubernetesObject): string {
  const description = describeObject(object);
  return Token.isUnresolved(description) ? "An object with a deploy-time name" : description;
}

function origins(...objects: KubernetesObject[]): string {
  const places = objects.flatMap((object) => ORIGINS.get(object) ?? []);
  return places.length > 0 ? ` (${places.join(" and ")})` : "";
}
