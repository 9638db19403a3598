export type { VClusterYamlProps } from "./from-vcluster-yaml";
export type { Handoff, WithdrawnHandoff } from "./handoff";
export type { VirtualClusterProps } from "./props";
export type { SafeguardOptions } from "./safeguards";
export type { ShareOptions } from "./share";
export { SharedCluster, type SharedClusterProps } from "./shared-cluster";
export { VirtualCluster } from "./virtual-cluster";
