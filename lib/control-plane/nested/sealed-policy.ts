/**
 * Puts one admission policy out of the reach of the cluster's own administrators.
 *
 * Admission cannot guard its own policies, and RBAC cannot deny. So an authorizer comes first that is asked only about
 * changes to the policy, can never be reached, and denies when it fails. The keeper is in `system:masters`, which no
 * authorizer is asked about.
 */
import { kubeconfig } from "../../contracts/kubeconfig";
import { json } from "../../core/terraform";

export const AUTHORIZATION_FILE = "authorization.json";
const KUBECONFIG_FILE = "nowhere.json";

/** The API server's files, for the folder that they will be in. */
export function sealingFiles(policy: string, folder: string): Record<string, string> {
  const it = "request.resourceAttributes";
  const changesPolicy = [
    `${it}.group == 'admissionregistration.k8s.io'`,
    `${it}.resource.startsWith('validatingadmissionpolic') && ${it}.subresource == ''`,
    `(${it}.verb == 'deletecollection' || ${it}.name == '${policy}' && ${it}.verb in ['update', 'patch', 'delete'])`,
  ].join(" && ");
  const becomesMaster = `${it}.verb.startsWith('impersonate') && ${it}.name == 'system:masters'`;
  const webhook = {
    timeout: "1s",
    failurePolicy: "Deny",
    subjectAccessReviewVersion: "v1",
    matchConditionSubjectAccessReviewVersion: "v1",
    connectionInfo: { type: "KubeConfigFile", kubeConfigFile: `${folder}/${KUBECONFIG_FILE}` },
    matchConditions: [{ expression: `has(${it}) && (${changesPolicy} || ${becomesMaster})` }],
  };
  return {
    [AUTHORIZATION_FILE]: json({
      apiVersion: "apiserver.config.k8s.io/v1",
      kind: "AuthorizationConfiguration",
      authorizers: [
        { type: "Webhook", name: "seal", webhook },
        { type: "Node", name: "node" },
        { type: "RBAC", name: "rbac" },
      ],
    }),
    // The URL is all that the one who is denied gets to read.
    [KUBECONFIG_FILE]: json(
      kubeconfig("nowhere", { server: "https://127.0.0.1:1/only-the-platform-team-may-do-this" }, {}),
    ),
  };
}
