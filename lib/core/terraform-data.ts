import { type TerraformMetaArguments, TerraformResource } from "cdktf";
import type { Construct } from "constructs";

export interface TerraformDataProps extends TerraformMetaArguments {
  readonly input?: unknown;
  readonly triggersReplace?: unknown;
}

/** A `terraform_data`. cdktf's own class for it runs `terraform version` at synth, which must need no tools. */
export class TerraformData extends TerraformResource {
  constructor(scope: Construct, id: string, { input, triggersReplace, ...meta }: TerraformDataProps) {
    super(scope, id, { terraformResourceType: "terraform_data", ...meta });
    this.addOverride("input", input);
    this.addOverride("triggers_replace", triggersReplace);
  }
}
