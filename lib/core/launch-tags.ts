import type { LaunchTemplate } from "@cdktf/provider-aws/lib/launch-template";
import { type Tags, inheritedTags } from "./tags";
import { expr } from "./terraform";

/** More tags for each kind of resource that a launch makes, by EC2's name for the kind. */
export type LaunchTags = Readonly<Record<string, Tags>>;

/** Gives what a template launches the template's own tags, and the provider's default tags. */
export function tagLaunches(template: LaunchTemplate, more: LaunchTags = {}): void {
  const kinds = { instance: {}, volume: {}, "network-interface": {}, ...more };
  const all = expr`{ for kind, own in ${kinds} : kind => merge(${inheritedTags(template)}, own) }`;
  template.addOverride("dynamic.tag_specifications", {
    // EC2 refuses a kind with no tag.
    for_each: expr`{ for kind, tags in ${all} : kind => tags if length(tags) > 0 }`,
    content: { resource_type: expr`tag_specifications.key`, tags: expr`tag_specifications.value` },
  });
}
