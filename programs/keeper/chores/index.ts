import type { ChoreName, ChoreSettings } from "../../../lib/contracts/keeper-settings";
import { despiteAdmission } from "../admission";
import type { Chore } from "../chore";
import { addons } from "./addons";
import { backups } from "./backups";
import { controllerAccess } from "./controller-access";
import { deadNodes } from "./dead-nodes";
import { drain } from "./drain";
import { etcdMembers } from "./etcd-members";
import { etcdSpace } from "./etcd-space";
import { issuer } from "./issuer";
import { joinSecrets } from "./join-secrets";
import { kubeconfigs } from "./kubeconfigs";
import { kubeletCertificates } from "./kubelet-certificates";
import { loadBalancers } from "./load-balancers";
import { nodes } from "./nodes";
import { objects } from "./objects";
import { programs } from "./programs";
import { resume } from "./resume";
import { rollout } from "./rollout";
import { status, statusCopy } from "./status";
import { tags } from "./tags";
import { volumeTags } from "./volume-tags";
import { webhooks } from "./webhooks";

export const CHORES: { readonly [Name in ChoreName]: Chore<ChoreSettings[Name]> } = {
  objects,
  joinSecrets: despiteAdmission(joinSecrets),
  kubeconfigs: despiteAdmission(kubeconfigs),
  controllerAccess: despiteAdmission(controllerAccess),
  kubeletCertificates: despiteAdmission(kubeletCertificates),
  issuer,
  drain,
  deadNodes,
  volumeTags,
  tags,
  loadBalancers,
  resume,
  etcdMembers,
  etcdSpace,
  webhooks,
  programs,
  addons,
  nodes,
  backups,
  status,
  statusCopy: despiteAdmission(statusCopy),
  rollout,
};
