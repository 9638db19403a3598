export type { OidcOptions } from "./authentication";
export { ControlPlane } from "./control-plane";
export type { DnsOptions, DnsSettings } from "./dns/options";
export type { MetricsOptions } from "./nested/metrics";
export type { NestedControlPlane, NestedOptions } from "./nested/nested-control-plane";
export type { FirstStart, Snapshots } from "./snapshots";
export type { AdminAccess, ControlPlaneSettings, IControlPlane, NodeForward } from "./types";
