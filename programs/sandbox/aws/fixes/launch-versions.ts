import { element, query } from "../calls";
import type { Handler } from "../handler";

/** An instance of a group, in whose description there is no list. */
const INSTANCE = /<member>(?:(?!<\/?member>).)*<InstanceId>(?:(?!<\/?member>).)*<\/member>/gs;

/** moto says of a group's instances that they have the template's default version, whichever they were launched from. */
export function launchVersions(): Handler {
  const versions = new Map<string, string>();
  const asLaunched = (xml: string): string =>
    xml.replace(INSTANCE, (member) => {
      const id = element(member, "InstanceId");
      const version = versions.get(id) ?? element(member, "Version");
      versions.set(id, version);
      return member.replace(/(?<=<Version>)[^<]*/, version);
    });
  return async (request, next) => {
    if (request.action === "ModifyLaunchTemplate") {
      asLaunched(await query(next, request, "autoscaling", "DescribeAutoScalingGroups"));
    }
    const response = await next(request);
    return request.action.startsWith("DescribeAutoScaling")
      ? { ...response, body: asLaunched(String(response.body)) }
      : response;
  };
}
