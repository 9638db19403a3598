import { readFileSync } from "node:fs";
import { DataAwsEc2InstanceType } from "@cdktf/provider-aws/lib/data-aws-ec2-instance-type";
import type { Release } from "@cdktf/provider-helm/lib/release";
import { Construct } from "constructs";
import { packagePath } from "../../contracts/package-path";
import { AUTO_NODE } from "../../contracts/tags";
import { DEFAULT_KUBERNETES_VERSION } from "../../contracts/versions";
import { checkArguments } from "../../core/check-arguments";
import { refuse, requireLiterals } from "../../core/errors";
import { type ImageOptions, resolveImages } from "../../core/images";
import { architectureOf } from "../../core/instance-types";
import { uniqueName } from "../../core/names";
import { dependOn } from "../../core/ordering";
import { expr } from "../../core/terraform";
import { explain } from "../../core/value-path";
import type { HostCluster } from "../../host/host-cluster";
import { chartOf, release } from "../../host/release";
import { PLATFORM_NAMESPACE, requirePlatform } from "../platform/prerequisite";
import { PlatformCredentials } from "./credentials";
import { DEFAULT_INSTANCE_TYPES, instanceTypeProblems } from "./instance-types";

/** With a dot and an instance type after it, it is the value of a label. */
const NAME_LENGTH = 40;

/** The settings of a `NodeProvider`. */
export interface NodeProviderProps {
  /** The cluster that the Platform runs on. */
  readonly host: HostCluster;
  /**
   * The namespace that the Platform runs in.
   * @default "vcluster-platform"
   */
  readonly namespace?: string;
  /**
   * How the Platform signs in to AWS.
   * @default PlatformCredentials.podIdentity()
   */
  readonly credentials?: PlatformCredentials;
  /**
   * Where the nodes of a cluster run that names no region or network of its own.
   * @default - the host's
   */
  readonly region?: string;
  /**
   * What a pool chooses from if it names no instance type.
   * @default - t3.small to t3.2xlarge
   */
  readonly instanceTypes?: readonly string[];
  /** For the Job that restarts the Platform. @default - the pinned image, from its project's registry */
  readonly images?: ImageOptions;
}

/** The `NodeProvider` by which a vCluster Platform launches EC2 instances. A stack's clusters can share one. */
export class NodeProvider extends Construct {
  /** Its name in the Platform. */
  public readonly providerName: string;
  /** The cluster that the Platform runs on. */
  public readonly host: HostCluster;
  /** Where the nodes of a cluster run that names no region or network of its own. */
  public readonly region: string;
  /** What a pool chooses from if it names no instance type. */
  public readonly instanceTypes: readonly string[];
  /** Who the Platform is to AWS. */
  public readonly principalArn: string;
  /** The Helm release that installs it. */
  public readonly release: Release;
  private readonly nodeTypes = new Map<string, object>();

  constructor(scope: Construct, id: string, props: NodeProviderProps) {
    super(scope, id);
    checkArguments(this, "NodeProvider", props);
    const { host, namespace = PLATFORM_NAMESPACE, instanceTypes = DEFAULT_INSTANCE_TYPES } = props;
    const { credentials = PlatformCredentials.podIdentity() } = props;
    requireLiterals(this, { namespace, instanceTypes });
    refuse(this, explain(instanceTypeProblems(["instanceTypes"], instanceTypes)));

    const providerName = (this.providerName = uniqueName(this, NAME_LENGTH));
    this.host = host;
    this.region = props.region ?? host.region;
    this.instanceTypes = instanceTypes;
    const image = resolveImages(this, DEFAULT_KUBERNETES_VERSION, props.images).keeper;
    const identity = credentials.create(this, { host, namespace, providerName, image });
    this.principalArn = identity.principalArn;

    const { nodeTypes } = this;
    const terraform = {
      nodeTemplate: { inline: readFileSync(packagePath("lib/vcluster/auto-nodes/files/node.tf"), "utf8") },
      // Read at synth, once every pool has named its types.
      get nodeTypes(): unknown[] {
        return [...nodeTypes.keys()].sort().map((name) => nodeTypes.get(name));
      },
    };
    const spec = { displayName: `EC2 for ${this.node.path}`, properties: { region: this.region }, terraform };
    this.release = release(this, "release", {
      host,
      namespace,
      name: providerName,
      ...chartOf(this, [
        { apiVersion: "management.loft.sh/v1", kind: "NodeProvider", metadata: { name: providerName }, spec },
      ]),
    });
    dependOn(this.release, [requirePlatform(host, namespace), ...identity.ready]);
  }

  /**
   * Offers an instance type, with the figures that EC2 gives for it in a region that has it.
   * @internal
   */
  public offer(instanceType: string, region: string): void {
    if (this.nodeTypes.has(instanceType)) return;
    const facts = new DataAwsEc2InstanceType(this, `type-${instanceType.replace(".", "_")}`, { region, instanceType });
    const gpus = expr`sum(concat([0], [for gpu in ${facts.fqn}.gpus : gpu.count if gpu.manufacturer == "NVIDIA"]))`;
    const resources = { cpu: expr`tostring(${facts.defaultVcpus})`, memory: `${expr`${facts.memorySize}`}Mi` };
    this.nodeTypes.set(instanceType, {
      name: instanceType,
      resources: expr`merge(${resources}, ${gpus} > 0 ? { "nvidia.com/gpu" = tostring(${gpus}) } : {})`,
      // They become the node's labels.
      properties: {
        "instance-type": instanceType,
        "kubernetes.io/arch": architectureOf(instanceType),
        [AUTO_NODE]: "true",
      },
    });
  }
}
