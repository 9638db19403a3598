/** Answers of moto's that the real cloud controller cannot work with. */
import { type AwsResponse, type Handler, withParams } from "../handler";

const xml = (body: string): AwsResponse => ({ status: 200, headers: { "content-type": "text/xml" }, body });

/** moto lacks the call. AWS lists no topology for any but a few large instance types. */
export const instanceTopology: Handler = async (request, next) =>
  request.action === "DescribeInstanceTopology"
    ? xml("<DescribeInstanceTopologyResponse><instanceSet/></DescribeInstanceTopologyResponse>")
    : next(request);

/** A new classic load balancer has a health check of its first listener's port. In moto it has none. */
export const defaultHealthCheck: Handler = async (request, next) => {
  const response = await next(request);
  const { action, params } = request;
  const LoadBalancerName = params.get("LoadBalancerName");
  if (action !== "CreateLoadBalancer" || !LoadBalancerName || response.status !== 200) return response;
  const configure = {
    Action: "ConfigureHealthCheck",
    Version: params.get("Version") ?? "",
    LoadBalancerName,
    "HealthCheck.Target": `TCP:${params.get("Listeners.member.1.InstancePort")}`,
    "HealthCheck.Interval": "30",
    "HealthCheck.Timeout": "5",
    "HealthCheck.UnhealthyThreshold": "2",
    "HealthCheck.HealthyThreshold": "10",
  };
  await next({ ...withParams(request, Object.entries(configure)), action: configure.Action });
  return response;
};

/** A load balancer that has no target group yet has an empty list of them, where moto answers with an error. */
export const noTargetGroups: Handler = async (request, next) => {
  const response = await next(request);
  const isOfBalancer = request.action === "DescribeTargetGroups" && request.params.has("LoadBalancerArn");
  if (!isOfBalancer || !response.body.includes("TargetGroupNotFound")) return response;
  const result = "<DescribeTargetGroupsResult><TargetGroups/></DescribeTargetGroupsResult>";
  return xml(`<DescribeTargetGroupsResponse>${result}</DescribeTargetGroupsResponse>`);
};
