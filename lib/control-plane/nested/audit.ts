import { KEEPER_USER, REPORT_COPY } from "../../contracts/keeper-settings";

const READS = ["get", "list", "watch"];

/** Who did what to which object, and never an object's content. The control plane's own chatter is left out. */
export const DEFAULT_AUDIT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  // The first rule that matches decides.
  rules: [
    { level: "None", nonResourceURLs: ["/healthz*", "/livez*", "/readyz*", "/metrics", "/version"] },
    {
      level: "None",
      verbs: [...READS, "create", "update", "patch"],
      resources: [
        { group: "", resources: ["events"] },
        { group: "events.k8s.io", resources: ["events"] },
        { group: "coordination.k8s.io", resources: ["leases"] },
      ],
    },
    {
      level: "None",
      verbs: READS,
      users: ["system:apiserver", "system:kube-controller-manager", "system:kube-scheduler", KEEPER_USER],
    },
    // Its report, four times a minute.
    {
      level: "None",
      users: [KEEPER_USER],
      resources: [{ group: "", resources: ["configmaps"], resourceNames: [REPORT_COPY] }],
    },
    {
      level: "Metadata",
      resources: [{ group: "", resources: ["secrets", "pods/exec", "pods/attach", "pods/portforward"] }],
    },
    { level: "None", verbs: READS, userGroups: ["system:nodes", "system:serviceaccounts:kube-system"] },
    { level: "Metadata" },
  ],
};
