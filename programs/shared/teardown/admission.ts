/** Closes a cluster to new load balancers and volumes: its controllers would make again what a teardown deletes. */
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../failures";
import type { KubeApi } from "../kube-api";

const NAME = "virtual-clusters-teardown";
const NOTICE = "The cluster is being destroyed.";
const apiVersion = "admissionregistration.k8s.io/v1";
const POLICY = `/apis/${apiVersion}/validatingadmissionpolicies/${NAME}`;
const BINDING = `/apis/${apiVersion}/validatingadmissionpolicybindings/${NAME}`;

const TENANTS_RULES = ["validating", "mutating"].flatMap((kind) => [
  `${kind}webhookconfigurations`,
  `${kind}admissionpolicybindings`,
]);

const ADMITTED = `
  request.resource.resource == 'services'
    ? object.spec.type != 'LoadBalancer'
    : request.resource.resource == 'pods' && !(
        has(object.spec.volumes) && object.spec.volumes.exists(v, has(v.persistentVolumeClaim) || has(v.ephemeral)))`;

export async function close(api: KubeApi): Promise<void> {
  // A webhook or a policy could refuse the deletions, and a webhook whose pods we end would refuse everything.
  for (const kind of TENANTS_RULES)
    await api.delete(`/apis/${apiVersion}/${kind}?fieldSelector=metadata.name!%3D${NAME}`);
  const resources = ["services", "persistentvolumeclaims", "pods"];
  await api.apply(POLICY, {
    apiVersion,
    kind: "ValidatingAdmissionPolicy",
    metadata: { name: NAME },
    spec: {
      matchConstraints: {
        resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources }],
      },
      validations: [{ expression: ADMITTED, message: NOTICE }],
    },
  });
  await api.apply(BINDING, {
    apiVersion,
    kind: "ValidatingAdmissionPolicyBinding",
    metadata: { name: NAME },
    spec: { policyName: NAME, validationActions: ["Deny"] },
  });
  // The API server takes a second or so to load a policy.
  for (let tries = 0; tries < 20 && !(await isEnforced(api)); tries++) await sleep(250);
}

async function isEnforced(api: KubeApi): Promise<boolean> {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const path = "/api/v1/namespaces/kube-system/persistentvolumeclaims?dryRun=All";
  const outcome = await api.create(path, { metadata: { name: NAME }, spec }).then(() => "", messageOf);
  return outcome.includes(NOTICE);
}

export async function isClosed(api: KubeApi): Promise<boolean> {
  return (await api.get(POLICY)) !== undefined;
}

export async function reopen(api: KubeApi): Promise<void> {
  await api.delete(BINDING);
  await api.delete(POLICY);
}
