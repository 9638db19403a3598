import { VpcEndpoint } from "@cdktf/provider-aws/lib/vpc-endpoint";
import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { AwsEnvironment } from "../core/stack";
import { expr } from "../core/terraform";
import { SecurityGroup } from "./security-group";
import type { INetwork } from "./types";

/** Interface endpoints in the private subnets, which answer under the AWS services' usual names. */
export class ServiceEndpoints extends Construct {
  public readonly ready: readonly ITerraformDependable[];

  constructor(scope: Construct, id: string, network: INetwork, services: readonly string[]) {
    super(scope, id);
    const { region, vpcId } = network;
    const group = new SecurityGroup(this, "security", { network, description: "Interface endpoints of AWS services" });
    group.allowFrom("vpc", { cidr: network.cidr }, { protocol: "tcp", port: 443 });

    const endpoints = services.map((service) => {
      return new VpcEndpoint(this, service, {
        region,
        vpcId,
        serviceName: serviceName(this, region, service),
        vpcEndpointType: "Interface",
        privateDnsEnabled: true,
        subnetIds: network.subnets("private").ids,
        securityGroupIds: [group.securityGroupId],
      });
    });
    this.ready = [...group.rules, ...endpoints];
  }
}

/** In China, the names of interface services start with `cn.`, except these. */
const UNPREFIXED_IN_CHINA = ["secretsmanager", "ssm", "ssmmessages", "ec2messages", "kms", "logs"];

function serviceName(scope: Construct, region: string, service: string): string {
  const name = `com.amazonaws.${region}.${service}`;
  if (UNPREFIXED_IN_CHINA.includes(service)) return name;
  return expr`${AwsEnvironment.of(scope).partition} == "aws-cn" ? ${`cn.${name}`} : ${name}`;
}
