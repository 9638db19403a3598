import type { Construct } from "constructs";
import { packageAsset } from "../core/package-asset";
import { expr } from "../core/terraform";
import type { SecretOrConfigMap } from "../kubernetes/namespace";
import type { HostNamespace } from "./host-namespace";

/** The bundle of programs/<name> as `main.js` in a ConfigMap of that name, for the stock Node image to run. */
export function smallProgram(scope: Construct, namespace: HostNamespace, name: string): SecretOrConfigMap {
  const folder = packageAsset(scope, `dist/${name}`);
  const resource = namespace.add(scope, "program", {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name },
    // It is no secret. Marking it so keeps it out of the plan.
    data: { "main.js": expr`sensitive(file(${`${folder}/main.js`}))` },
  });
  // The folder's name is a hash of its content.
  return { kind: "ConfigMap", name, resource, revision: folder };
}
