export type { AclOptions, AclRule } from "./acl";
export type { FlowLogOptions } from "./flow-logs";
export type { NetworkAttributes } from "./imported-network";
export { Network, type NetworkProps, type TierOptions } from "./network";
export { type ISecurityGroup, type Peer, type Port, SecurityGroup, type SecurityGroupProps } from "./security-group";
export type { RouteTarget, SubnetTier } from "./subnet-tier";
export type { Egress, INetwork, Subnets } from "./types";
