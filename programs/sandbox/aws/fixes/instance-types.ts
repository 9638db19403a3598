import { type Handler, replaceInBody } from "../handler";

const FIRST_TYPE = "MixedInstancesPolicy.LaunchTemplate.Overrides.member.1.InstanceType";
const IN_GROUPS =
  /<AutoScalingGroupName>[^<]*|<InstanceId>[^<]*<\/InstanceId>|<InstanceType\s*\/>|<InstanceType><\/InstanceType>/g;

/** moto gives no type to the instances of a group that names its types itself. Here they have the first. */
export function instanceTypes(): Handler {
  const types = new Map<string, string>();
  return async (request, next) => {
    const { action, params } = request;
    const type = params.get(FIRST_TYPE);
    if (type) types.set(params.get("AutoScalingGroupName") ?? "", type);
    const response = await next(request);
    if (action === "DescribeAutoScalingGroups") {
      let known: string | undefined;
      // A group's name comes before its instances.
      return replaceInBody(response, IN_GROUPS, (found) => {
        if (found.startsWith("<InstanceType")) return "";
        if (found.startsWith("<InstanceId>")) return known ? `${found}<InstanceType>${known}</InstanceType>` : found;
        known = types.get(found.replace("<AutoScalingGroupName>", ""));
        return found;
      });
    }
    if (action !== "DescribeInstances") return response;
    return replaceInBody(
      response,
      /<instanceType\s*\/>|<instanceType><\/instanceType>|<tagSet>.*?<\/tagSet>/gs,
      (found) => {
        if (!found.startsWith("<tagSet>")) return "";
        const known = types.get(/<key>aws:autoscaling:groupName<\/key>\s*<value>([^<]*)/.exec(found)?.[1] ?? "");
        return known ? `${found}<instanceType>${known}</instanceType>` : found;
      },
    );
  };
}
