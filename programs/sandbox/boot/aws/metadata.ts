import { randomBytes } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { Reply } from "../http";
import type { RunningInstance } from "./inventory";

export interface InstanceRole {
  readonly name: string;
  credentials(): Promise<object>;
}

export function hostName({ PrivateIpAddress = "" }: RunningInstance): string {
  return `ip-${PrivateIpAddress.replaceAll(".", "-")}`;
}

/** Plays version 2 of one instance's metadata service. */
export function metadataService(
  instance: RunningInstance,
  mac: () => string,
  role?: InstanceRole,
): (request: IncomingMessage) => Promise<Reply> {
  const { InstanceId, InstanceType, ImageId, PrivateIpAddress, PrivateDnsName, Placement, scope } = instance;
  const token = randomBytes(32).toString("base64");
  const identity = {
    accountId: scope.account,
    region: scope.region,
    availabilityZone: Placement?.AvailabilityZone,
    instanceId: InstanceId,
    instanceType: InstanceType,
    imageId: ImageId,
    privateIp: PrivateIpAddress,
  };
  const values: Record<string, string | undefined> = {
    "dynamic/instance-identity/document": JSON.stringify(identity),
    "meta-data/ami-id": ImageId,
    "meta-data/hostname": PrivateDnsName,
    "meta-data/iam/security-credentials": role?.name,
    "meta-data/instance-id": InstanceId,
    "meta-data/instance-type": InstanceType,
    "meta-data/local-hostname": PrivateDnsName,
    "meta-data/local-ipv4": PrivateIpAddress,
    "meta-data/placement/availability-zone": Placement?.AvailabilityZone,
    "meta-data/placement/region": scope.region,
    "meta-data/services/domain": "amazonaws.com",
    "meta-data/services/partition": "aws",
  };
  return async ({ method, url = "", headers }) => {
    const path = url.replace(/^\/latest\/|\/$/g, "");
    if (method === "PUT" && path === "api/token")
      return headers["x-aws-ec2-metadata-token-ttl-seconds"] ? [200, token] : [400, ""];
    if (headers["x-aws-ec2-metadata-token"] !== token) return [401, ""];
    if (role && path === `meta-data/iam/security-credentials/${role.name}`)
      return [200, JSON.stringify({ Code: "Success", Type: "AWS-HMAC", ...(await role.credentials()) }, undefined, 2)];
    const value = path === "meta-data/mac" ? mac() : values[path];
    return value === undefined ? [404, ""] : [200, value];
  };
}
