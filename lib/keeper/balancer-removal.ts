import { type ITerraformDependable, Lazy } from "cdktf";
import type { Construct } from "constructs";
import type { KeeperCommand } from "../contracts/keeper-commands";
import type { BalancerRemoval } from "../contracts/keeper-settings";
import { packageAsset } from "../core/package-asset";
import { providerIdentity } from "../core/stack";
import { expr, json } from "../core/terraform";
import { TerraformData } from "../core/terraform-data";

/**
 * Deletes a cluster's load balancers when a team's stack is destroyed. No pod can: the cluster lives on, and wants them.
 * So the keeper's program runs beside Terraform, after all that depends on the result has gone, and before `dependsOn`.
 */
export function removeBalancersOnDestroy(
  scope: Construct,
  place: Pick<BalancerRemoval, "clusterName" | "account" | "region">,
  dependsOn: ITerraformDependable[],
): ITerraformDependable {
  const command: KeeperCommand = "remove-balancers";
  const input = Lazy.stringValue({
    produce: () => json({ ...place, ...providerIdentity(scope) } satisfies BalancerRemoval),
  });
  const interpreter = ["node", `${packageAsset(scope, "dist/keeper")}/start.js`, command];
  return new TerraformData(scope, "load-balancers", {
    input,
    dependsOn,
    provisioners: [{ type: "local-exec", when: "destroy", interpreter, command: expr`self.input` }],
  });
}
