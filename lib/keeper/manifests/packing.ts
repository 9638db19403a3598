/** How objects travel to the keeper: as compressed JSON in one Secret. */
import { gzipSync } from "node:zlib";
import { Lazy, type TerraformCondition, TerraformLocal, Token } from "cdktf";
import type { Construct } from "constructs";
import { type KubernetesObject, describeObject } from "../../contracts/objects";
import { planCheck } from "../../core/errors";
import { exactJson } from "../../core/exact-json";
import { expr, withoutTokens } from "../../core/terraform";

/** In base64, and with the keeper's settings, this fills a Secret's 1 MiB. */
const MAX_BYTES = 750_000;
const FIX = "Leave the largest out, and install them in another way, such as with Helm.";

interface Objects {
  readonly own: readonly KubernetesObject[];
  readonly manifests: readonly KubernetesObject[];
}

/** The list is read at synth. */
export function packed(objects: readonly KubernetesObject[]): string {
  return expr`base64gzip(${exactJson(objects)})`;
}

/** Fails synth if the objects cannot fit, and gives the check for what Terraform values add to them. */
export function limitSize(scope: Construct, { own, manifests }: Objects): TerraformCondition {
  scope.node.addValidation({
    validate: () => {
      const size = knownSize(own) + knownSize(manifests);
      if (size <= MAX_BYTES) return [];
      const largest = manifests
        .map((object) => ({ name: withoutTokens(describeObject(object)), size: knownSize(object) }))
        .toSorted((a, b) => b.size - a.size)
        .slice(0, 3)
        .map((it) => `${it.name} (${kB(it.size)})`);
      return [
        `manifests and the cluster's own objects take ${kB(size)} once compressed, and ${kB(MAX_BYTES)} fit. ` +
          `${FIX} They are ${largest.join(", ")}.`,
      ];
    },
  });
  // A local, or Terraform would print the whole of the manifests with the failed condition.
  const size = new TerraformLocal(
    scope,
    "manifests-size",
    Lazy.stringValue({
      produce: () => {
        // Terraform encodes and compresses a little differently, so near the limit it has the last word.
        if (!hasTokens(manifests) && knownSize(manifests) < MAX_BYTES / 2) return expr`0`;
        // The first plan does not know all of the cluster's own objects, and would put the check off until the apply.
        return expr`length(${packed(manifests)}) * 3 / 4 + ${knownSize(own)}`;
      },
    }),
  );
  return planCheck(
    scope,
    expr`${size.asString} <= ${MAX_BYTES}`,
    `as Terraform writes them, manifests and the cluster's own objects take over ${kB(MAX_BYTES)} once compressed. ${FIX}`,
  );
}

/** The compressed size of all but the Terraform values. */
function knownSize(data: unknown): number {
  const known = JSON.stringify(data, (_, value: unknown) => {
    if (typeof value === "string") return withoutTokens(value);
    return Token.isUnresolved(value) ? null : value;
  });
  return gzipSync(known).length;
}

function hasTokens(value: unknown): boolean {
  if (Token.isUnresolved(value)) return true;
  return typeof value === "object" && value !== null && Object.entries(value).flat().some(hasTokens);
}

function kB(bytes: number): string {
  return `${Math.ceil(bytes / 1000)} kB`;
}
