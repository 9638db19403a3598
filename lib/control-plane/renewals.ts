import { Construct } from "constructs";
import type { ChainSecrets } from "../contracts/certificates";
import { hostApiEgress, permitOnHost } from "../workloads/host-api";
import type { HostNamespace } from "../workloads/host-namespace";
import { NODE } from "../workloads/pod-template";
import { Deployment } from "../workloads/replicated";
import { smallProgram } from "../workloads/small-program";
import { podLabels } from "../workloads/workload";

const NAME = "renewals";

export interface RenewalsProps {
  readonly namespace: HostNamespace;
  /** The stock Node image. */
  readonly image: string;
  readonly chain?: ChainSecrets;
}

/**
 * The pod that runs programs/renewals. It is no chore of the keeper's, since the keeper starts after the API
 * server, which may need this first.
 */
export class Renewals extends Construct {
  constructor(scope: Construct, id: string, { namespace, image, chain }: RenewalsProps) {
    super(scope, id);
    const permission = permitOnHost(this, namespace, NAME, [
      { apiGroups: [""], resources: ["secrets"], verbs: ["list"] },
      { apiGroups: ["apps"], resources: ["deployments", "statefulsets"], verbs: ["list", "patch"] },
      ...(chain
        ? [{ apiGroups: [""], resources: ["secrets"], resourceNames: [chain.to], verbs: ["create", "patch"] }]
        : []),
    ]);
    const egress = namespace.addNetworkPolicy(this, NAME, {
      podSelector: { matchLabels: podLabels(NAME) },
      policyTypes: ["Egress"],
      egress: [hostApiEgress()],
    });
    new Deployment(this, "pod", {
      namespace,
      name: NAME,
      hostToken: true,
      volumes: { program: smallProgram(this, namespace, NAME) },
      containers: [
        {
          name: NAME,
          image,
          command: [NODE, "/renewals/main.js", ...(chain ? [chain.from, chain.to] : [])],
          mounts: { program: "/renewals" },
          requests: { cpu: "5m", memory: "32Mi" },
        },
      ],
      dependsOn: [permission, egress],
    });
  }
}
