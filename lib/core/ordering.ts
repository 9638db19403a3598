import { type ITerraformDependable, TerraformElement, type TerraformResource, TerraformStack, dependable } from "cdktf";

/**
 * Adds to a resource's `depends_on` after it was declared. (`node.addDependency` emits nothing in cdktf.)
 * What lives in another stack is left out: that stack is deployed first.
 */
export function dependOn(resource: TerraformResource, dependencies: readonly ITerraformDependable[]): void {
  const stack = TerraformStack.of(resource);
  const local = dependencies.filter((it) => !TerraformElement.isTerraformElement(it) || it.cdktfStack === stack);
  resource.dependsOn = [...(resource.dependsOn ?? []), ...local.map(dependable)];
}
