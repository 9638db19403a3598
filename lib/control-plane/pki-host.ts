import { DataKubernetesSecretV1 } from "@cdktf/provider-kubernetes/lib/data-kubernetes-secret-v1";
import type { Construct } from "constructs";
import { planCheck } from "../core/errors";
import { expr, text } from "../core/terraform";
import { requireOnHost } from "../host/prerequisites";
import type { IPki } from "../pki/types";
import { ClusterRecord } from "../workloads/cluster-record";
import { Renewals } from "./renewals";
import type { ControlPlaneSettings } from "./types";

const CERT_MANAGER = "cert-manager";

/** An engine's certificates, from the source that the cluster chose. */
export function createPki(engine: Construct, { certificates, namespace, images }: ControlPlaneSettings): IPki {
  const { host } = namespace;
  return certificates.create(engine, "pki", {
    namespace,
    keep: (what, value) => ClusterRecord.of(namespace).keep(what, value),
    readKeyPair(scope, id, secret, problem) {
      const { fqn } = new DataKubernetesSecretV1(scope, id, {
        provider: host.kubernetes,
        metadata: { name: text(secret.name), namespace: text(secret.namespace) },
        lifecycle: {
          postcondition: [planCheck(scope, expr`can(self.data["tls.crt"]) && can(self.data["tls.key"])`, problem)],
        },
      });
      return { certificate: expr`${fqn}.data["tls.crt"]`, key: expr`${fqn}.data["tls.key"]` };
    },
    useCertManager(scope, chain) {
      if (!host.node.tryFindChild(CERT_MANAGER)) {
        requireOnHost(host, CERT_MANAGER, {
          find: {
            apiVersion: "apiextensions.k8s.io/v1",
            kind: "CustomResourceDefinition",
            name: "certificates.cert-manager.io",
          },
          problem:
            "the host has no cert-manager, so a cluster with Certificates.certManager() would get no certificates. " +
            "Install it, or use Certificates.generated().",
        });
      }
      new Renewals(scope, "renewals", { namespace, image: images.keeper, chain });
    },
  });
}
