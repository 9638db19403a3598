export { type EksHostOptions, HostCluster, type HostOptions, type KubeconfigHostOptions } from "./host-cluster";
export { HostNamespace, type HostNamespaceProps } from "./host-namespace";
export type { IHostCluster, LoadBalancerSubnets, PodAccess, StaticCredentials } from "./types";
export * from "./eks-host";
