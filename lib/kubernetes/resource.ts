import { type TerraformMetaArguments, TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import type { BuiltInObject } from "./objects";
import { providerBlocks, resourceType } from "./provider-blocks";

/** Terraform's own arguments, and those of the provider that are no part of an object. */
export interface ResourceOptions extends Pick<TerraformMetaArguments, "provider" | "dependsOn" | "lifecycle"> {
  /** Whether Terraform waits for a Deployment's pods. @default true */
  readonly waitForRollout?: boolean;
  /** Whether it waits for a Job to succeed. */
  readonly waitForCompletion?: boolean;
  readonly timeouts?: { readonly create?: string; readonly update?: string };
}

/** An object that the Kubernetes provider manages. It is read at synth, so it may still change. */
export class KubernetesResource extends TerraformResource {
  public waitForRollout?: boolean;

  constructor(
    scope: Construct,
    id: string,
    private readonly object: BuiltInObject,
    private readonly options: ResourceOptions,
  ) {
    const { provider, dependsOn, lifecycle } = options;
    super(scope, id, { terraformResourceType: resourceType(object), provider, dependsOn, lifecycle });
    this.waitForRollout = options.waitForRollout;
  }

  /** The object's name as a reference, by which Terraform knows that the object comes first. */
  public get nameReference(): string {
    return this.getStringAttribute("metadata[0].name");
  }

  protected override synthesizeAttributes(): Record<string, unknown> {
    const { waitForCompletion, timeouts } = this.options;
    return {
      ...providerBlocks(this.object),
      wait_for_rollout: this.waitForRollout,
      wait_for_completion: waitForCompletion,
      timeouts: timeouts && { ...timeouts },
    };
  }
}
