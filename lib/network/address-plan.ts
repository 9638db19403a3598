/**
 * Where each subnet lies in a VPC. A place depends only on the tier and the zone's number, so growth moves nothing.
 *
 * The VPC is cut in eighths. The first six are the private subnets, one for each possible zone. The last quarter is
 * cut in eight slots for the small tiers, and each slot in eight again, one part for each zone. Slot 0 is `public`.
 * In a /16 that gives private subnets of 8,192 addresses, and small ones of 256.
 */
import { subnetOf } from "./cidr";

export const MAX_ZONES = 6;
/** AWS takes no VPC wider than /16 and no subnet narrower than /28. */
export const VPC_PREFIX = { widest: 16, narrowest: 20 } as const;
export const PUBLIC_SLOT = 0;
export const LAST_SLOT = 7;

export function privateSubnetCidr(vpcCidr: string, zone: number): string {
  return subnetOf(vpcCidr, 3, zone);
}

export function smallSubnetCidr(vpcCidr: string, slot: number, zone: number): string {
  return subnetOf(subnetOf(vpcCidr, 2, 3), 6, slot * 8 + zone);
}
