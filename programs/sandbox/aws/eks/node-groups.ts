import { type Caller, element, query } from "../calls";
import type { Next } from "../handler";
import { type Described, EksError } from "./cluster";

/** A group's types are named on the group or in its launch template, and for good in the one that it began with. */
export async function checkInstanceTypes(
  caller: Caller,
  next: Next,
  body: Described,
  group?: Described,
): Promise<void> {
  const template = body.launchTemplate as { id?: string; version?: string } | undefined;
  const { instanceTypes = [] } = (group ?? body) as { instanceTypes?: string[] };
  if (!template?.id || instanceTypes.length === 0) return;
  const version = { LaunchTemplateId: template.id, "LaunchTemplateVersion.1": template.version ?? "$Default" };
  if (!element(await query(next, caller, "ec2", "DescribeLaunchTemplateVersions", version), "instanceType")) return;
  const message = group
    ? "You must continue to not specify an instance type within the launch template"
    : "Cannot specify instance types in launch template and API request";
  throw new EksError(400, "InvalidRequestException", message);
}
