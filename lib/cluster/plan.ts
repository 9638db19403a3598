import type { Construct } from "constructs";
import { type AccessPlan, planAccess } from "../access/plan";
import { type ControllersPlan, planControllers } from "../addons/plan";
import { SECURITY_GROUP_POLICY } from "../addons/security-group-policy";
import { type BackupsPlan, planBackups } from "../backups/plan";
import { FORWARDER_ADDRESS } from "../contracts/ports";
import { DEFAULT_KUBERNETES_VERSION } from "../contracts/versions";
import { resolveDns } from "../control-plane/dns/options";
import type { ControlPlaneSettings } from "../control-plane/types";
import { integerProblem, refuse, requireLiterals } from "../core/errors";
import { overrideProblems, resolveImages } from "../core/images";
import { uniqueName } from "../core/names";
import { kubernetesVersionProblem } from "../core/version-checks";
import { type KeeperPlan, type TeardownPlan, planKeeper, planTeardown } from "../keeper/plan";
import { cidrProblem, overlapProblems } from "../network/cidr";
import { DEFAULT_VPC_CIDR } from "../network/network";
import type { JoinContract } from "../nodes/join-contract";
import { Certificates } from "../pki/certificates";
import { ControlPlane, type Engine } from "./control-plane";
import type { VirtualClusterProps } from "./props";
import { type SharePlan, planShare } from "./share";

/** A cluster's props with the defaults merged in, checked, and sorted by the part that reads them. */
export interface ClusterPlan {
  readonly clusterName: string;
  /** Where the nodes are. */
  readonly region: string;
  readonly engine: Engine;
  /** What the engine is told, but for what other parts make. */
  readonly settings: Omit<ControlPlaneSettings, "namespace" | "endpoint" | "authentication">;
  readonly deletionProtection: boolean;
  readonly controllers: ControllersPlan;
  readonly access: AccessPlan;
  readonly keeper: KeeperPlan;
  readonly teardown: TeardownPlan;
  readonly backups: BackupsPlan;
  readonly share?: SharePlan;
}

/** Short enough for every name that is made from it. */
const NAME_LENGTH = 32;

/** It declares nothing. `scope` gives the cluster its name, and each refusal its place. */
export function planCluster(scope: Construct, props: VirtualClusterProps): ClusterPlan {
  const { host, network, sharedWith, controlPlane = ControlPlane.nested(), deletionProtection = false } = props;
  const { controlPlaneMemoryGiB, placement } = props;
  requireLiterals(scope, {
    controlPlaneMemoryGiB,
    "placement.nodeSelector": placement?.nodeSelector,
    "placement.tolerations": placement?.tolerations,
  });
  refuse(scope, [
    network && props.region !== undefined && "region and network are both given. Set the region on the network.",
    ...(["network", "nodes"] as const).map(
      (prop) =>
        sharedWith && props[prop] && `${prop} and sharedWith are both given. Set ${prop} on the team's SharedCluster.`,
    ),
    integerProblem("controlPlaneMemoryGiB", controlPlaneMemoryGiB, 1, 512),
  ]);
  const region = network?.region ?? props.region ?? props.autoNodes?.provider?.region ?? host.region;
  const controllers = planControllers(scope, props, network !== undefined);
  return {
    clusterName: uniqueName(scope, NAME_LENGTH),
    region,
    engine: controlPlane.engine,
    settings: planControlPlane(scope, props, controllers),
    deletionProtection,
    controllers,
    access: planAccess(scope, props),
    keeper: planKeeper(scope, props),
    teardown: planTeardown(scope, props.teardown),
    backups: planBackups(scope, host.backupStore, props),
    share: sharedWith && planShare(scope, sharedWith, region),
  };
}

function planControlPlane(
  scope: Construct,
  props: VirtualClusterProps,
  controllers: ControllersPlan,
): ClusterPlan["settings"] {
  const {
    kubernetesVersion = DEFAULT_KUBERNETES_VERSION,
    podCidr = "10.244.0.0/16",
    serviceCidr = "10.96.0.0/12",
    cni = "flannel",
    highAvailability = false,
  } = props;
  const settings = { kubernetesVersion, podCidr, serviceCidr, cni, highAvailability };
  requireLiterals(scope, settings);
  refuse(scope, [
    kubernetesVersionProblem(kubernetesVersion),
    // The controller manager cuts no range into more than 2^16 node ranges.
    cidrProblem("podCidr", podCidr, 8, 23),
    cidrProblem("serviceCidr", serviceCidr, 12, 27),
  ]);
  // A team's network is not known here. Its own stack checks it.
  refuse(scope, rangeProblems(settings, props.sharedWith ? undefined : (props.network?.cidr ?? DEFAULT_VPC_CIDR)));
  const { images: imageOptions = {}, certificates = Certificates.generated() } = props;
  const images = resolveImages(scope, kubernetesVersion, imageOptions);
  refuse(scope, overrideProblems(kubernetesVersion, imageOptions));
  return {
    ...settings,
    images,
    imageOptions,
    certificates,
    dns: resolveDns(scope, images.coreDns, props.dns),
    cloudController: controllers.cloudController !== undefined,
    // With `defaultClass` off the user brings one, so the engine still must not.
    defaultStorageClass: controllers.ebsCsi !== undefined,
    startsFromBackup: props.restoreFrom !== undefined,
    sealedPolicy: controllers.cloudController?.securityGroupIds && SECURITY_GROUP_POLICY,
  };
}

export function rangeProblems(ranges: JoinContract["ranges"], networkCidr?: string): string[] {
  return overlapProblems({
    ...(networkCidr && { "the network's cidr": networkCidr }),
    podCidr: ranges.podCidr,
    serviceCidr: ranges.serviceCidr,
    "the address at which nodes forward to the API": `${FORWARDER_ADDRESS}/32`,
  });
}
