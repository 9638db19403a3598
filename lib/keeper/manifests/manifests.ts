import type { KubernetesObject } from "../../contracts/objects";
import { checkArguments } from "../../core/check-arguments";

/** Loaded on first use, so that a cluster written in code never loads the YAML parser. */
function reader(): typeof import("./read") {
  return require("./read") as typeof import("./read");
}

/**
 * Reads Kubernetes objects from YAML or JSON as kubectl does, for `manifests` and `addManifests`. Empty documents are
 * skipped, a List gives its items, and the fields that a server set are left out. Each call takes up to 8 MiB.
 */
export class Manifests {
  /** The objects in some text. A token of this app in it stays a Terraform value. */
  public static fromYaml(text: string): KubernetesObject[] {
    checkArguments(undefined, "Manifests.fromYaml", text);
    return reader().readYaml(text);
  }

  /** The objects in a file, whose path is absolute or from the working directory. All that is in it stays text. */
  public static fromFile(path: string): KubernetesObject[] {
    checkArguments(undefined, "Manifests.fromFile", path);
    return reader().readFile(path);
  }

  /**
   * The objects in every `.yaml`, `.yml` and `.json` file of a folder and its subfolders, in the order of their names.
   * Names that start with a dot are skipped.
   */
  public static fromFolder(path: string): KubernetesObject[] {
    checkArguments(undefined, "Manifests.fromFolder", path);
    return reader().readFolder(path);
  }

  private constructor() {}
}
