/** Users' tags in AWS. The provider adds its default tags to what Terraform makes, and to nothing else. */
import { DataAwsDefaultTags } from "@cdktf/provider-aws/lib/data-aws-default-tags";
import { Aspects, Lazy, type TerraformDataSource, TerraformResource, Token } from "cdktf";
import type { IConstruct } from "constructs";
import { RESERVED_TAG_PREFIXES } from "../contracts/tags";
import { hasToken, refuse, requireLiterals } from "./errors";
import { oncePerStack } from "./stack";
import { expr, textMap } from "./terraform";

export type Tags = Readonly<Record<string, string>>;

interface Taggable {
  tags: Record<string, string>;
  readonly tagsInput?: Record<string, string>;
}

/** AWS takes 50 on a resource, and the rest is room for the library's and the controllers'. */
const MOST_TAGS = 40;
const LONGEST = { key: 128, value: 256 };
/** EC2 takes any character. IAM, S3, CloudWatch and load balancers take only these. */
const PORTABLE = /^[\p{L}\p{Z}\p{N}_.:/=+@-]*$/u;

/** Refuses tags that AWS would, or that would make a resource look like another cluster's. */
export function checkTags(scope: IConstruct, tags: Tags = {}): void {
  requireLiterals(scope, { tags, "a key of tags": Object.keys(tags) });
  refuse(
    scope,
    Object.entries(tags).flatMap(([key, value]) => [
      // The cloud controller stops at an instance that two clusters claim.
      /^(aws:|kubernetes\.io\/cluster\/)/i.test(key) && `tags has "${key}", whose prefix is reserved. Remove it.`,
      (key === "" || key.length > LONGEST.key) &&
        `tags has a key of ${key.length} characters. Give 1 to ${LONGEST.key}.`,
      !hasToken(value) &&
        value?.length > LONGEST.value &&
        `tags gives "${key}" a value of ${value.length} characters, and AWS takes ${LONGEST.value}. Shorten it.`,
    ]),
  );
}

/** Tags each resource in a construct, also one that is added later. A resource's own tag of the same key stays. */
export function tagAll(scope: IConstruct, tags: Tags | undefined): void {
  if (tags === undefined) return;
  checkTags(scope, tags);
  const entries = Object.entries(tags).filter(([, value]) => value !== undefined);
  refuse(scope, [
    entries.length > MOST_TAGS && `tags has ${entries.length} tags, and there is room for ${MOST_TAGS}. Remove some.`,
    ...entries.flatMap(([key, value]) => [
      RESERVED_TAG_PREFIXES.some((prefix) => key.startsWith(prefix)) &&
        `tags has "${key}", whose prefix is reserved. Remove it.`,
      !PORTABLE.test(key + (hasToken(value) ? "" : value)) &&
        `tags has "${key}" with a character that IAM and S3 refuse. Use letters, digits, spaces and _.:/=+-@.`,
    ]),
  ]);
  const ours = textMap(Object.fromEntries(entries));
  Aspects.of(scope).add({
    visit(node) {
      if (!TerraformResource.isTerraformResource(node) || !isTaggable(node)) return;
      const own = node.tagsInput;
      node.tags = isPlain(own) ? { ...ours, ...own } : Token.asStringMap(expr`merge(${tags}, ${own})`);
    },
  });
}

/** A resource's tags as they are at synth, after every aspect, as a value for `expr`. */
export function finalTags(resource: Taggable): unknown {
  return Lazy.anyValue({ produce: () => resource.tagsInput ?? {} });
}

/** Those over the provider's default tags, for what the resource makes. */
export function inheritedTags(resource: IConstruct & Taggable): string {
  const defaults = oncePerStack(resource, "default-tags", (parent, id) => new DataAwsDefaultTags(parent, id));
  return expr`merge(${defaults.fqn}.tags, ${finalTags(resource)})`;
}

/** To a lookup tags are a filter, so an aspect that tags whatever has them would make it find nothing. */
export function untagged<Lookup extends TerraformDataSource>(lookup: Lookup): Lookup {
  lookup.addOverride("tags", undefined);
  return lookup;
}

function isTaggable(resource: object): resource is Taggable {
  return "tagsInput" in resource;
}

function isPlain(tags: Tags = {}): boolean {
  return !Token.isUnresolved(tags) && !Object.keys(tags).some((key) => key.startsWith("&{"));
}
