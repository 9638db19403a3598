import type { Release } from "@cdktf/provider-helm/lib/release";
import { type TerraformResource, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { checkArguments } from "../../core/check-arguments";
import { refuse } from "../../core/errors";
import type { Manifest } from "../../kubernetes/objects";
import { KubernetesResource } from "../../kubernetes/resource";
import { connectToEks, hostProviders } from "../connection";
import { installAuditCollector } from "./audit-logs";
import type { EksHost } from "./eks-host";
import { installLoadBalancerController } from "./load-balancer-controller";

/** The settings of `HostServices`. */
export interface HostServicesProps {
  /** It must be in another stack, which this one then follows. */
  readonly host: EksHost;
  /**
   * How the AWS Load Balancer Controller is installed.
   * @default - from AWS's chart, for TargetGroupBindings alone
   */
  readonly loadBalancerController?: {
    /**
     * A copy of the chart: an `oci://` reference, the URL of its archive, or an absolute path.
     * @default - AWS's chart repository
     */
    readonly chart?: string;
    /**
     * Helm values, which override ours.
     * @default - none
     */
    readonly values?: Readonly<Record<string, unknown>>;
  };
}

/** What a host needs that EKS has no add-on for: the load balancer controller, a default storage class, and audit logs. */
export class HostServices extends Construct {
  /** The controller's Helm release. */
  public readonly loadBalancerController: Release;
  /** The StorageClass `gp3`. */
  public readonly storageClass: TerraformResource;
  /** The DaemonSet that sends control planes' audit logs to CloudWatch. */
  public readonly auditCollector: TerraformResource;

  constructor(scope: Construct, id: string, props: HostServicesProps) {
    super(scope, id);
    checkArguments(this, "HostServices", props);
    const stack = TerraformStack.of(this);
    const hostStack = TerraformStack.of(props.host);
    refuse(this, [
      stack === hostStack &&
        `host is "${props.host.node.path}", in the same stack, and a provider aimed at a cluster that its own stack makes fails when that is replaced. Put HostServices in a second stack.`,
    ]);
    stack.addDependency(hostStack);

    const { clusterName, region } = props.host;
    const { eks, connection } = connectToEks(this, { clusterName, region });
    const { kubernetes, helm } = hostProviders(this, connection);

    const facts = { clusterName: eks.name, region, vpcId: eks.vpcConfig.get(0).vpcId };
    this.loadBalancerController = installLoadBalancerController(this, helm, facts, props.loadBalancerController);
    const storageClass: Manifest = {
      apiVersion: "storage.k8s.io/v1",
      kind: "StorageClass",
      metadata: { name: "gp3", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
      provisioner: "ebs.csi.aws.com",
      parameters: { type: "gp3", encrypted: "true" },
      volumeBindingMode: "WaitForFirstConsumer",
      allowVolumeExpansion: true,
      // Deleting a namespace deletes its claims, and a claim here holds all that a cluster knows.
      reclaimPolicy: "Retain",
    };
    this.storageClass = new KubernetesResource(this, "storage-class", storageClass, { provider: kubernetes });
    this.auditCollector = installAuditCollector(this, kubernetes, facts);
  }
}
