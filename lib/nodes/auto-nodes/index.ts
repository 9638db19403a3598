export type { AutoNodes, AutoNodesOptions } from "./auto-nodes";
export { PlatformCredentials, type PlatformKeys } from "./credentials";
export type { Launcher } from "./launcher";
export { NodeProvider, type NodeProviderProps } from "./node-provider";
export type { AutoPoolOptions, Disruption, DynamicPoolOptions, PoolLimits, StaticPoolOptions } from "./pool-options";
