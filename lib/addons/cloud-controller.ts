import type { Construct } from "constructs";
import { cloudProviderConfig } from "../contracts/cloud-controller";
import { bindClusterRole, rule } from "../kubernetes/rbac";
import { flags } from "../workloads/flags";
import type { Container, Pod } from "../workloads/pod-template";
import type { Deployment } from "../workloads/replicated";
import { Controller, type ControllerProps, EVENTS, READ } from "./controller";
import { securityGroupPolicy } from "./security-group-policy";

export interface CloudControllerProps extends ControllerProps {
  readonly loadBalancers: boolean;
  /** The only security groups that a Service may name. @default - any, since the VPC is the cluster's own */
  readonly securityGroupIds?: readonly string[];
}

const FOLDER = "/etc/cloud";
const KEY = "cloud.conf";
const FILE = `${FOLDER}/${KEY}`;
const WATCH_PORT = 8080;
const HEALTH = { port: 10258, scheme: "HTTPS", path: "/healthz" } as const;

/** AWS's cloud controller: nodes' addresses, zones and removal, and a load balancer for each Service that asks. */
export class CloudController extends Controller {
  public readonly deployment: Deployment;

  constructor(scope: Construct, id: string, props: CloudControllerProps) {
    super(scope, id, "cloud-controller", props);
    const { nodes, loadBalancers, securityGroupIds } = props;
    this.permit(
      [
        rule("", ["nodes"], [...READ, "update", "patch", "delete"]),
        rule("", ["services"], READ),
        // It sets a Service's finalizer through the status, too.
        rule("", ["nodes/status", "services/status"], ["patch"]),
        EVENTS,
      ],
      ["cloud-controller-manager"],
    );
    // To check who asks for its metrics.
    const delegation = bindClusterRole("virtual-clusters:cloud-controller-auth", "system:auth-delegator", [
      this.subject,
    ]);
    props.keeper.addObjects([delegation, ...(securityGroupIds ? securityGroupPolicy(securityGroupIds) : [])]);
    if (loadBalancers) props.keeper.addChore("loadBalancers", {});

    const controller = this.withKubeconfig({
      name: this.name,
      image: props.images.cloudController,
      command: [
        "/bin/aws-cloud-controller-manager",
        ...flags({
          "cloud-provider": "aws",
          "cloud-config": FILE,
          "cluster-name": props.namespace.name,
          controllers: loadBalancers ? undefined : "*,-service-lb-controller",
          // Pods' traffic crosses the VPC in VXLAN, or as the user's own CNI has it.
          "configure-cloud-routes": false,
          kubeconfig: this.kubeconfig,
          "authentication-kubeconfig": this.kubeconfig,
          "authorization-kubeconfig": this.kubeconfig,
          "authentication-skip-lookup": true,
          profiling: false,
        }),
      ],
      env: { AWS_REGION: nodes.region },
      mounts: { config: FOLDER },
      requests: { cpu: "10m", memory: "48Mi" },
      liveness: HEALTH,
    });
    this.deployment = this.deploy("vpcId" in nodes ? this.inVpc(controller, nodes.vpcId) : this.findingVpc(controller));
  }

  private inVpc(controller: Container, vpcId: string): Pod {
    const { namespace, nodes } = this.props;
    const config = cloudProviderConfig({ clusterName: namespace.name, region: nodes.region, vpcId });
    return {
      containers: [controller],
      volumes: { config: namespace.addConfigMap(this, this.name, { [KEY]: config }) },
    };
  }

  /**
   * The controller must be told its VPC, which the other account makes later and may replace. So the pod looks it up,
   * and keeps looking: after a change the liveness probe fails, and the controller starts on the new file.
   */
  private findingVpc(controller: Container): Pod {
    const watcher = (command: "await-nodes" | "follow-nodes"): Container =>
      this.watcher(command, { file: FILE, listen: { port: WATCH_PORT } }, { config: FOLDER });
    return {
      initContainers: [watcher("await-nodes")],
      containers: [
        { ...controller, liveness: { port: WATCH_PORT, path: "/" }, readiness: HEALTH },
        watcher("follow-nodes"),
      ],
      volumes: { config: { emptyDir: {} } },
    };
  }
}
