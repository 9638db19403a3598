import type { Construct } from "constructs";
import type { EngineSettings } from "../addons/addons";
import { FORWARDER_ADDRESS } from "../contracts/ports";
import { DEFAULT_KUBERNETES_VERSION } from "../contracts/versions";
import { resolveDns } from "../control-plane/dns/options";
import type { ControlPlaneSettings } from "../control-plane/types";
import { choiceProblem, refuse, requireLiterals } from "../core/errors";
import { overrideProblems, resolveImages } from "../core/images";
import { kubernetesVersionProblem, warnOfEndedSupport } from "../core/version-checks";
import { cidrProblem, overlapProblems } from "../network/cidr";
import { DEFAULT_VPC_CIDR } from "../network/network";
import { Certificates } from "../pki/certificates";
import type { VirtualClusterProps } from "./props";

type Settings = Omit<ControlPlaneSettings, "namespace" | "endpoint" | keyof EngineSettings>;

/** Merges the defaults in, and refuses what cannot work together. */
export function resolveSettings(scope: Construct, props: VirtualClusterProps): Settings {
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
    !props.host && "host is missing. Give the cluster that runs the control plane, from HostCluster.fromEks.",
    props.network && props.region !== undefined && "region and network are both given. Set the region on the network.",
    ...(["network", "nodes"] as const).map(
      (prop) =>
        props.sharedWith &&
        props[prop] &&
        `${prop} and sharedWith are both given. Set ${prop} on the team's SharedCluster.`,
    ),
    kubernetesVersionProblem(kubernetesVersion),
    choiceProblem("cni", cni, ["flannel", "none"]),
    choiceProblem("highAvailability", highAvailability, [true, false]),
    // The controller manager cuts no range into more than 2^16 node ranges.
    cidrProblem("podCidr", podCidr, 8, 23),
    cidrProblem("serviceCidr", serviceCidr, 12, 27),
  ]);
  // A team's network is not known here. Its own stack checks it.
  refuse(scope, rangeProblems(settings, props.sharedWith ? undefined : (props.network?.cidr ?? DEFAULT_VPC_CIDR)));
  const { images: imageOptions = {}, certificates = Certificates.generated() } = props;
  const images = resolveImages(scope, kubernetesVersion, imageOptions);
  refuse(scope, overrideProblems(kubernetesVersion, imageOptions));
  warnOfEndedSupport(scope, kubernetesVersion);
  return { ...settings, images, imageOptions, certificates, dns: resolveDns(scope, images.coreDns, props.dns) };
}

export function rangeProblems(ranges: Pick<Settings, "podCidr" | "serviceCidr">, networkCidr?: string): string[] {
  return overlapProblems({
    ...(networkCidr && { "the network's cidr": networkCidr }),
    podCidr: ranges.podCidr,
    serviceCidr: ranges.serviceCidr,
    "the address at which nodes forward to the API": `${FORWARDER_ADDRESS}/32`,
  });
}
