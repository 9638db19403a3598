import { listExpr } from "../core/terraform";

/** The zones that PrivateLink does not serve across regions, at either end. */
export const IN_REGION_ONLY_ZONES = ["use1-az3", "usw1-az2", "apne1-az3", "apne2-az2", "apne2-az4"];

export function crossRegionZones(zoneIds: string[]): string[] {
  return listExpr`distinct([for zone in ${zoneIds} : zone if !contains(${IN_REGION_ONLY_ZONES}, zone)])`;
}
