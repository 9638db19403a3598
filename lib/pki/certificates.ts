import type { Construct } from "constructs";
import type { INamespace } from "../core/kubernetes";
import { GeneratedPki } from "./generated-pki";
import type { IPki } from "./types";

/** Where a cluster's certificates come from. */
export class Certificates {
  /** Terraform generates every key and certificate, and keeps them in its state. */
  public static generated(): Certificates {
    return new Certificates((scope, id, namespace) => new GeneratedPki(scope, id, namespace));
  }

  private constructor(public readonly bind: (scope: Construct, id: string, namespace: INamespace) => IPki) {}
}
