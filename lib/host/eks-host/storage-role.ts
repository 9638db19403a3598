/** The role of the host's own EBS driver. */
import { type ITerraformDependable, Token } from "cdktf";
import type { Construct } from "constructs";
import { type IEksCluster, PodIdentityRole } from "../../identity/pod-identity-role";
import { attachAwsPolicies } from "./managed-policies";

/** From this 1.x on, the driver gives its volumes the tag that the policy asks for. */
const FIRST_MINOR_THAT_TAGS = 58;

export function storageRole(
  scope: Construct,
  cluster: IEksCluster,
): { role: PodIdentityRole; policies: ITerraformDependable[] } {
  const serviceAccount = "ebs-csi-controller-sa";
  const role = new PodIdentityRole(scope, "storage", { cluster, namespace: "kube-system", serviceAccount });
  // AWS's other two policies for the driver also reach the volumes of every virtual cluster in the account.
  return { role, policies: attachAwsPolicies(role, ["AmazonEBSCSIDriverEKSClusterScopedPolicy"]) };
}

export function driverVersionProblem(version: string | undefined): string | false {
  const minor = version === undefined || Token.isUnresolved(version) ? undefined : /^v1\.(\d+)\./.exec(version)?.[1];
  return (
    Number(minor) < FIRST_MINOR_THAT_TAGS &&
    `addonVersions has the EBS driver ${version}, whose role could use none of its volumes. ` +
      `Name v1.${FIRST_MINOR_THAT_TAGS}.0 or later, and give each volume that the older one made the tag ` +
      "ebs.csi.aws.com/cluster-name, with the host's name."
  );
}
