export { ControlPlane } from "./control-plane";
export type { NestedControlPlane, NestedOptions } from "./nested/nested-control-plane";
export type { AdminAccess, ControlPlaneSettings, IControlPlane, NodeForward } from "./types";
