import { LbListener } from "@cdktf/provider-aws/lib/lb-listener";
import { LbTargetGroup } from "@cdktf/provider-aws/lib/lb-target-group";
import type { Release } from "@cdktf/provider-helm/lib/release";
import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { NAME_LIMITS, uniqueName } from "../core/names";
import { dependOn } from "../core/ordering";
import { expr } from "../core/terraform";
import { tcpPorts } from "../kubernetes/network-policy";
import { ipBlocks } from "../kubernetes/provider-blocks";
import type { HostNamespace } from "../workloads/host-namespace";
import type { Listener } from "./types";

export interface PodTargetsProps extends Listener {
  readonly namespace: HostNamespace;
  readonly loadBalancerArn: string;
  readonly securityGroupId: string;
  /** The ranges of the load balancer's subnets, which pods see its traffic come from. */
  readonly sourceCidrs: string[];
}

/** The way from one port of a load balancer to pods on the host. */
export class PodTargets extends Construct {
  public readonly targetGroup: LbTargetGroup;
  public readonly binding: Release;
  public readonly ready: readonly ITerraformDependable[];

  constructor(scope: Construct, id: string, props: PodTargetsProps) {
    super(scope, id);
    const { namespace, targetPort, healthPath } = props;
    const { region, vpcId, targetGroups } = namespace.host;
    const name = `endpoint-${id}`;

    this.targetGroup = new LbTargetGroup(this, "targets", {
      region,
      vpcId,
      name: uniqueName(this, NAME_LIMITS.loadBalancer),
      targetType: "ip",
      protocol: "TCP",
      port: targetPort,
      // With it on, a client on the target's own node could not connect.
      preserveClientIp: "false",
      deregistrationDelay: "30",
      connectionTermination: true,
      healthCheck: {
        ...(healthPath ? { protocol: "HTTPS", path: healthPath } : { protocol: "TCP" }),
        interval: 5,
        timeout: 4,
        healthyThreshold: 2,
        unhealthyThreshold: 2,
      },
      tags: targetGroups.tags,
    });
    const targetGroupArn = this.targetGroup.arn;
    const listener = new LbListener(this, "listener", {
      region,
      loadBalancerArn: props.loadBalancerArn,
      protocol: "TCP",
      port: props.port,
      defaultAction: [{ type: "forward", targetGroupArn }],
    });

    const service = namespace.addService(this, name, {
      selector: props.podLabels,
      publishNotReadyAddresses: props.beforeReady,
      ports: [{ port: targetPort, targetPort }],
    });
    const from = [{ securityGroup: { groupID: props.securityGroupId } }];
    this.binding = namespace.addObjects(this, name, [
      {
        apiVersion: targetGroups.apiVersion,
        kind: "TargetGroupBinding",
        // A binding's target group cannot change, so a new group gets a new binding.
        metadata: { name: `${id}-${expr`substr(sha1(${targetGroupArn}), 0, 8)`}` },
        spec: {
          targetGroupARN: targetGroupArn,
          targetType: "ip",
          serviceRef: { name, port: targetPort },
          // The controller opens the pods' security group only to what is named here.
          networking: { ingress: [{ from, ports: [{ protocol: "TCP", port: targetPort }] }] },
        },
      },
    ]);
    dependOn(this.binding, [service]);

    const policy = namespace.addNetworkPolicy(this, name, {
      podSelector: { matchLabels: props.podLabels },
      policyTypes: ["Ingress"],
      ingress: [{ from: ipBlocks(props.sourceCidrs), ports: tcpPorts(targetPort) }],
    });
    this.ready = [listener, this.binding, policy];
  }
}
