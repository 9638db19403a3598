import type { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import type { IPolicyRule } from "kubernetes-models/rbac.authorization.k8s.io/v1";
import type { NodesWatch } from "../contracts/cloud-controller";
import type { AgreedRole, ControllerName } from "../contracts/handoff";
import type { Images } from "../contracts/versions";
import { AwsEnvironment } from "../core/stack";
import { ASSUME_ACTIONS, type Role } from "../identity/role";
import type { Keeper } from "../keeper/keeper";
import { type Subject, accountSubject, permit, rule } from "../kubernetes/rbac";
import type { HostNamespace } from "../workloads/host-namespace";
import type { Container, Pod, Volume } from "../workloads/pod-template";
import { Deployment } from "../workloads/replicated";
import { PROFILE_ENV, PROFILE_FOLDER, roleProfile } from "./other-account";
import { PERMISSIONS } from "./permissions";

/** Where a cluster's nodes are: in a VPC of the stack's own account, or somewhere in another account. */
export type NodeLocation =
  { readonly region: string; readonly vpcId: string } | { readonly region: string; readonly accountId: string };

export interface ControllerProps {
  readonly namespace: HostNamespace;
  readonly keeper: Keeper;
  readonly images: Images;
  readonly nodes: NodeLocation;
}

const KUBECONFIG_FOLDER = "/var/run/secrets/cluster";

export const READ = ["get", "list", "watch"];
export const EVENTS = rule("", ["events"], ["create", "update", "patch"]);

/** A program on the host that drives AWS for a cluster, with an IAM role and a service account of its own. */
export abstract class Controller extends Construct {
  public abstract readonly deployment: Deployment;
  /** The path of the kubeconfig in the pod. */
  protected readonly kubeconfig: string;
  protected readonly subject: Subject;
  /** Set where the nodes are in another account. */
  protected readonly remoteRoleArn?: string;
  private readonly volumes: Record<string, Volume>;

  protected constructor(
    scope: Construct,
    id: string,
    public readonly name: ControllerName,
    protected readonly props: ControllerProps,
  ) {
    super(scope, id);
    const { keeper, nodes } = props;
    const kubeconfig = keeper.controllerKubeconfig(name);
    this.volumes = { kubeconfig };
    this.kubeconfig = `${KUBECONFIG_FOLDER}/${kubeconfig.file}`;
    this.subject = accountSubject(name);
    if ("accountId" in nodes) {
      const place = { region: "", account: nodes.accountId };
      this.remoteRoleArn = AwsEnvironment.of(this).arn("iam", `role/${this.remoteRoleName}`, place);
    }
  }

  /** The pod's IAM role. Where the nodes are in another account, it may only assume the agreed one. */
  public get role(): Role {
    return this.deployment.role;
  }

  public get resource(): TerraformResource {
    return this.deployment.resource;
  }

  public get agreedRole(): AgreedRole {
    return { roleName: this.remoteRoleName, trustedRoleArn: this.role.roleArn };
  }

  private get remoteRoleName(): string {
    return `${this.props.namespace.name}-nodes-${this.name}`;
  }

  /** Gives the controller's service account rights in the whole cluster, and leases and more in `kube-system`. */
  protected permit(everywhere: IPolicyRule[], leases: string[], inKubeSystem: IPolicyRule[] = []): void {
    const role = `virtual-clusters:${this.name}`;
    const election = [
      // RBAC cannot narrow a create by name.
      rule("coordination.k8s.io", ["leases"], ["create"]),
      rule("coordination.k8s.io", ["leases"], ["get", "update"], leases),
    ];
    this.props.keeper.addObjects([
      ...permit(role, everywhere, [this.subject]),
      ...permit(role, [...election, ...inKubeSystem], [this.subject], "kube-system"),
    ]);
  }

  /** Lets a container call the cluster's API. */
  protected withKubeconfig(container: Container): Container {
    return { ...container, mounts: { ...container.mounts, kubeconfig: KUBECONFIG_FOLDER } };
  }

  /** Points a container's AWS SDK at the nodes' account and region. */
  protected inNodesAccount(container: Container): Container {
    const env = { AWS_REGION: this.props.nodes.region, ...container.env };
    if (this.remoteRoleArn === undefined) return { ...container, env };
    this.volumes.profile ??= roleProfile(this, this.props.namespace, this.name, this.remoteRoleArn);
    return { ...container, env: { ...env, ...PROFILE_ENV }, mounts: { ...container.mounts, profile: PROFILE_FOLDER } };
  }

  /** A container that watches the nodes' account. */
  protected watcher(
    command: "await-nodes" | "follow-nodes",
    more?: Partial<NodesWatch>,
    mounts?: Container["mounts"],
  ): Container {
    const { keeper, namespace, nodes } = this.props;
    const watch: NodesWatch = {
      clusterName: namespace.name,
      region: nodes.region,
      roleArn: this.remoteRoleArn,
      ...more,
    };
    this.volumes.program = keeper.program.volumes.program;
    return keeper.program.container(command, watch, { mounts });
  }

  protected deploy(pod: Pod): Deployment {
    const { namespace, nodes } = this.props;
    const { remoteRoleArn } = this;
    const deployment = new Deployment(this, "pod", {
      // Without its role a controller exits, and the kubelet then waits up to five minutes before the next try.
      initContainers: remoteRoleArn === undefined ? undefined : [this.watcher("await-nodes")],
      ...pod,
      namespace,
      name: this.name,
      aws: true,
      // The other account's stack is deployed after this one.
      waitForRollout: remoteRoleArn === undefined ? undefined : false,
      volumes: { ...this.volumes, ...pod.volumes },
    });
    if (remoteRoleArn === undefined) {
      const { partition, account } = AwsEnvironment.of(this);
      const place = { clusterName: namespace.name, partition, account, region: nodes.region };
      for (const statement of PERMISSIONS[this.name](place)) deployment.role.addToPolicy(statement);
    } else {
      deployment.role.addToPolicy({ actions: ASSUME_ACTIONS, resources: [remoteRoleArn] });
    }
    return deployment;
  }
}
