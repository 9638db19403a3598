export type { FlowLogOptions } from "./flow-logs";
export type { NetworkAttributes } from "./imported-network";
export { Network, type NetworkProps } from "./network";
export { type ISecurityGroup, type Peer, type Port, SecurityGroup, type SecurityGroupProps } from "./security-group";
export type { SubnetTier } from "./subnet-tier";
export type { INetwork, Subnets } from "./types";
