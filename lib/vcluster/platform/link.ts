import type { Release } from "@cdktf/provider-helm/lib/release";
import { DataKubernetesResources } from "@cdktf/provider-kubernetes/lib/data-kubernetes-resources";
import { type ITerraformDependable, Token } from "cdktf";
import { Construct } from "constructs";
import { refuse, requireLiterals } from "../../core/errors";
import { packageAsset } from "../../core/package-asset";
import { expr } from "../../core/terraform";
import { type Values, valueAt } from "../../core/value-path";
import { release } from "../../host/release";
import type { IHostCluster } from "../../host/types";
import type { HostNamespace } from "../../workloads/host-namespace";
import { KEY_SECRET } from "../engine/layout";
import type { PlatformOptions } from "../options";
import { PLATFORM_NAME, PLATFORM_NAMESPACE, requirePlatform } from "./prerequisite";

/** One vCluster's tie to the Platform: the key that it signs in with, and its record there. */
export class PlatformLink extends Construct {
  public readonly platformNamespace: string;
  /** Whether the key was made for the Platform on the host. */
  public readonly onHost: boolean;
  /** What vCluster starts after. */
  public readonly ready: readonly ITerraformDependable[] = [];
  private readonly projectNamespace: string;
  private record?: Release;

  constructor(
    scope: Construct,
    id: string,
    private readonly namespace: HostNamespace,
    options: PlatformOptions,
    values: Values,
  ) {
    super(scope, id);
    const { accessKey, user = "admin", namespace: platformNamespace = PLATFORM_NAMESPACE } = options;
    const project = options.project || (valueAt(values, "platform.project") as string | undefined) || "default";
    const hasSecret = Boolean(valueAt(values, "platform.apiKey.namespace"));
    requireLiterals(this, { namespace: platformNamespace, insecure: options.insecure });
    refuse(this, [
      accessKey && hasSecret && "accessKey is given, and the values name a Secret in platform.apiKey. Keep one.",
      accessKey && !accessKey.key && "accessKey.key is empty. Make a key in the Platform, and pass it as a variable.",
      accessKey &&
        !Token.isUnresolved(accessKey.host) &&
        !/^[a-z0-9.-]+$/i.test(accessKey.host ?? "") &&
        `accessKey.host is "${accessKey.host}". Give a name with no scheme or port, like "platform.example.org".`,
      !!accessKey?.caCertificate &&
        !Token.isUnresolved(accessKey.caCertificate) &&
        !accessKey.caCertificate.includes("-----BEGIN CERTIFICATE-----") &&
        "accessKey.caCertificate holds no certificate. Give PEM, not a file's name or base64.",
    ]);
    this.platformNamespace = platformNamespace;
    this.projectNamespace = options.projectNamespace ?? `p-${project}`;
    this.onHost = !accessKey && !hasSecret;

    const secretName = (valueAt(values, "platform.apiKey.secretName") as string | undefined) || KEY_SECRET;
    if (accessKey) {
      const { host, key, caCertificate } = accessKey;
      const data = { accessKey: key, host, project, ...(caCertificate && { certificateAuthorityData: caCertificate }) };
      this.ready = [namespace.addSecret(this, secretName, data).resource!];
    } else if (this.onHost) {
      // The Platform signs its Service's certificate itself, and publishes neither the authority nor the names in it.
      // So that name has to be one that only the host answers for: without `.svc`, a lookup that failed there would go
      // on to the internet's DNS, where a namespace such as `cloud` is a top-level domain.
      const unchecked = { host: `${PLATFORM_NAME}.${platformNamespace}.svc`, insecure: "true" };
      const connection = { project, ...(options.insecure === true && unchecked) };
      this.ready = [
        release(this, "key", {
          host: namespace.host,
          namespace: namespace.reference,
          name: "platform-key",
          chart: `./${packageAsset(this, "lib/vcluster/platform/key-chart", "lib-control-plane-vcluster-platform-key")}`,
          values: { secretName, user, connection, platformNamespace },
          dependsOn: [requirePlatform(namespace.host, platformNamespace)],
        }),
      ];
    }
  }

  /**
   * vCluster makes its record as it starts, and nothing removes it. Taking it over lets a destroy delete it, and
   * wait while the Platform ends the cluster's nodes. The chart takes over no record of another Service.
   */
  public registration(platformHost: IHostCluster, started: ITerraformDependable): Release {
    if (this.record) return this.record;
    const { name, host } = this.namespace;
    // Helm cannot look it up, since the Platform may be on another cluster.
    const services = new DataKubernetesResources(this, "service", {
      provider: host.kubernetes,
      apiVersion: "v1",
      kind: "Service",
      namespace: name,
      fieldSelector: `metadata.name=${name}`,
      dependsOn: [started],
    });
    return (this.record = release(this, "registration", {
      host: platformHost,
      namespace: this.platformNamespace,
      name,
      chart: `./${packageAsset(this, "lib/vcluster/platform/record-chart")}`,
      values: {
        record: { name, namespace: this.projectNamespace },
        serviceUID: expr`try(${services.fqn}.objects[0].metadata.uid, "")`,
      },
      takeOwnership: true,
      timeout: 1200,
      dependsOn: [started, ...this.ready],
    }));
  }
}
