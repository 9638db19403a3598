import { App } from "cdktf";
import type { IConstruct } from "constructs";

/** cdktf's HCL writer escapes the quotes inside an expression, and does not know blocks that are set by overrides. */
export function hclProblem(scope: IConstruct): string | false {
  const { root } = scope.node;
  return (
    App.isApp(root) &&
    root.hclOutput &&
    "this app is synthesized as HCL, and cdktf's HCL writer garbles the expressions that cdktf-virtual-clusters uses. " +
      "Leave out --hcl, hclOutput and SYNTH_HCL_OUTPUT: Terraform reads the JSON as it is."
  );
}
