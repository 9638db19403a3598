/** What the keeper is given to apply, deploy after deploy. */
import { bindClusterRole } from "../../../lib/kubernetes/rbac";
import { definitionOf } from "../../support/custom-resources";

export const TRICKY = 'a ${HOME} %{x} {{ y }} $(Z) "q" \\ \n \u0085 \u2028 é 🙂';

const object = (kind, name, rest = {}, namespace = "shop") => ({
  apiVersion: "v1",
  kind,
  metadata: { name, namespace },
  ...rest,
});
const namespace = (name, metadata = {}) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name, ...metadata } });
export const widget = { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "one", namespace: "shop" } };
const widgets = definitionOf("example.com/v1", "Widget");
/** It has no pods, as in a cluster with no nodes yet, so it refuses every Widget. */
const webhook = {
  apiVersion: "admissionregistration.k8s.io/v1",
  kind: "ValidatingWebhookConfiguration",
  metadata: { name: "widgets" },
  webhooks: [
    {
      name: "widgets.example.com",
      clientConfig: { service: { namespace: "shop", name: "absent" } },
      rules: [{ apiGroups: ["example.com"], apiVersions: ["v1"], operations: ["*"], resources: ["widgets"] }],
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
    },
  ],
};

/** Listed in the worst order. */
export const FIRST = [
  webhook,
  widget,
  object("ConfigMap", "text", { data: { text: TRICKY, old: "1" } }),
  object("Secret", "password", { stringData: { password: "hunter2", old: "1", unset: null } }),
  object("ConfigMap", "removed"),
  {
    ...object("ConfigMap", "kept"),
    metadata: { name: "kept", namespace: "shop", annotations: { "virtual-clusters/keep": "true" } },
  },
  bindClusterRole("readers", "view", [{ kind: "Group", name: "readers" }]),
  namespace("kube-node-lease", { labels: { ours: "yes" } }),
  widgets,
  namespace("shop"),
];
export const SECOND = [
  webhook,
  widget,
  object("ConfigMap", "text", { data: { text: "new" } }),
  object("Secret", "password", { stringData: { password: "hunter3" } }),
  bindClusterRole("readers", "edit", [{ kind: "Group", name: "readers" }]),
];
export const BAD = [
  object("ConfigMap", "typo", { dta: {} }),
  object("Secret", "misfit", { data: { pin: "hunter4!" } }),
  object("Secret", "nested", { stringData: { config: { pin: "hunter4" } } }),
  { apiVersion: "example.org/v1", kind: "Gadget", metadata: { name: "unknown" } },
];
