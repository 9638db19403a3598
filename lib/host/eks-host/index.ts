export { EksHost, type EksHostProps } from "./eks-host";
export type { HostNodeOptions, HostNodes } from "./host-nodes";
export { HostServices, type HostServicesProps } from "./host-services";
export type { LoadBalancerControllerOptions } from "./load-balancer-controller";
