export type { VirtualClusterProps } from "./props";
export { VirtualCluster } from "./virtual-cluster";
