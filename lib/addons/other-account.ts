/** How a pod on the host acts through a role in another account. */
import type { Construct } from "constructs";
import type { SecretOrConfigMap } from "../kubernetes/namespace";
import type { HostNamespace } from "../workloads/host-namespace";

export const PROFILE_FOLDER = "/etc/aws";

/** Makes a container's AWS SDK use the profile in that folder. */
export const PROFILE_ENV = {
  // The other of the SDK's two files is taken on a host with static credentials.
  AWS_SHARED_CREDENTIALS_FILE: `${PROFILE_FOLDER}/profile`,
  AWS_PROFILE: "nodes",
  AWS_SDK_LOAD_CONFIG: "true",
  // Older SDKs ask the global endpoint, whose sessions are no good in an opt-in region.
  AWS_STS_REGIONAL_ENDPOINTS: "regional",
};

/** A profile that assumes a role, with the credentials of the pod's own. */
export function roleProfile(
  scope: Construct,
  namespace: HostNamespace,
  pod: string,
  roleArn: string,
): SecretOrConfigMap {
  const source =
    "podIdentity" in namespace.host.podAccess ? "credential_source = EcsContainer" : "source_profile = default";
  const profile = `[${PROFILE_ENV.AWS_PROFILE}]\nrole_arn = ${roleArn}\n${source}\n`;
  return namespace.addConfigMap(scope, `${pod}-profile`, { profile });
}
