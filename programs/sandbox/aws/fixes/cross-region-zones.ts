import { query } from "../calls";
import type { Handler } from "../handler";

/** From AWS's guide to PrivateLink. */
const NOT_SERVED = />(use1-az3|usw1-az2|apne1-az3|apne2-az2|apne2-az4)</;

/** moto makes an endpoint to another region's service in any zone. */
export const crossRegionZones: Handler = async (request, next) => {
  const { action, params, region } = request;
  if (action !== "CreateVpcEndpoint" || (params.get("ServiceRegion") ?? region) === region) return next(request);
  const subnets = Object.fromEntries([...params].filter(([key]) => key.startsWith("SubnetId.")));
  const zone = NOT_SERVED.exec(await query(next, request, "ec2", "DescribeSubnets", subnets))?.[1];
  if (!zone) return next(request);
  const error = `<Code>InvalidParameter</Code><Message>Cross-Region access is not supported in ${zone}.</Message>`;
  const body = `<Response><Errors><Error>${error}</Error></Errors></Response>`;
  return { status: 400, headers: { "content-type": "text/xml" }, body };
};
