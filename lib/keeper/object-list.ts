import { isDeepStrictEqual } from "node:util";
import { Token } from "cdktf";
import type { Construct } from "constructs";
import { type KubernetesObject, describeObject, objectKey } from "../contracts/objects";
import { refuse } from "../core/errors";

/** The objects that a keeper applies, each once. */
export class ObjectList {
  /** The library's and the user's. Both grow until synth. */
  public readonly own: KubernetesObject[] = [];
  public readonly manifests: KubernetesObject[] = [];
  private readonly byKey = new Map<string, KubernetesObject>();

  constructor(private readonly scope: Construct) {}

  public add(list: "own" | "manifests", objects: readonly KubernetesObject[]): void {
    refuse(this.scope, objects.map(shapeProblem));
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
          `${printable(object)} is given twice, with different content. Rename yours, or turn off the part of the cluster that brings the other.`
        );
      }),
    );
  }
}

function shapeProblem(object: KubernetesObject, index: number): string | false {
  const place = `manifests[${index}]`;
  if (typeof object !== "object" || object === null || Array.isArray(object) || Token.isUnresolved(object)) {
    return `${place} is not an object. Give one parsed Kubernetes object for each item; only its fields may be Terraform values.`;
  }
  const fields = { apiVersion: object.apiVersion, kind: object.kind, "metadata.name": object.metadata?.name };
  const missing = Object.entries(fields).flatMap(([name, value]) => (typeof value === "string" && value ? [] : name));
  return missing.length > 0 && `${place} lacks ${missing.join(" and ")}. The keeper needs that to find it again.`;
}

function printable(object: KubernetesObject): string {
  const description = describeObject(object);
  return Token.isUnresolved(description) ? "An object with a deploy-time name" : description;
}
