import { Token } from "cdktf";
import type { IConstruct } from "constructs";
import { type Images, pinnedImages } from "../contracts/versions";
import { AwsEnvironment } from "../core/stack";
import type { IGrantable } from "../identity/policy";
import type { JoinContract } from "./join-contract";

/** The account and the region may be tokens. */
const ECR_HOST = /^(.+)\.dkr\.ecr(?:-fips)?\.(.+)\.amazonaws\.com(?:\.cn)?$/;

const ON_NODES: readonly (keyof Images)[] = [
  "pause",
  "kubeProxy",
  "coreDns",
  "konnectivityAgent",
  "flannel",
  "flannelCniPlugin",
  "ebsDriver",
  "csiRegistrar",
];

/**
 * Lets nodes fill an ECR pull-through cache with the cluster's images: whoever first pulls one makes its repository and
 * imports it. The pause image tells the registry, since a team's stack is handed no other, and the prefixes stay open.
 */
export function grantImageImport(
  scope: IConstruct,
  role: IGrantable,
  { pauseImage, kubernetesVersion }: Pick<JoinContract, "pauseImage" | "kubernetesVersion">,
): void {
  const [host = ""] = pauseImage.split("/");
  const [isEcr, account = "*", region = "*"] = ECR_HOST.exec(host) ?? [];
  if (!isEcr && !Token.isUnresolved(host)) return;
  const aws = AwsEnvironment.of(scope);
  const images = pinnedImages(kubernetesVersion);
  role.addToPolicy({
    actions: ["ecr:BatchImportUpstreamImage", "ecr:CreateRepository"],
    resources: ON_NODES.map((component) => {
      const path = images[component].replace(/^[^/]+\/|:.*$/g, "");
      return aws.arn("ecr", `repository/*${path}`, { account, region });
    }),
  });
}
