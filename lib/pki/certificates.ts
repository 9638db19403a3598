import type { Construct } from "constructs";
import { checkArguments } from "../core/check-arguments";
import { type CertManagerOptions, CertManagerPki } from "./cert-manager-pki";
import { type ClusterApiSecrets, readClusterApiSecrets } from "./cluster-api-secrets";
import type { SuppliedKeys } from "./supplied";
import { TerraformPki } from "./terraform-pki";
import type { IPki, IPkiHost } from "./types";

/** Where a cluster's certificates come from. A deployed cluster cannot change to another source. */
export class Certificates {
  /** Terraform generates every key and certificate, and keeps them in its state. Only a deploy renews them. */
  public static generated(): Certificates {
    return new Certificates((scope, id, host) => new TerraformPki(scope, id, host));
  }

  /** cert-manager, on the host, issues and renews them. No CA's key is in Terraform's state. */
  public static certManager(options: CertManagerOptions = {}): Certificates {
    checkArguments(undefined, "Certificates.certManager", options);
    return new Certificates((scope, id, host) => new CertManagerPki(scope, id, host, options));
  }

  /** Your own CAs, as PEM. Terraform signs with them, so their keys are in its state. */
  public static supplied(keys: SuppliedKeys): Certificates {
    checkArguments(undefined, "Certificates.supplied", keys);
    return new Certificates((scope, id, host) => new TerraformPki(scope, id, host, () => keys));
  }

  /** Your own CAs, from Secrets on the host. Terraform reads them and signs with them, so their keys are in its state. */
  public static fromSecrets(secrets: ClusterApiSecrets): Certificates {
    checkArguments(undefined, "Certificates.fromSecrets", secrets);
    return new Certificates(
      (scope, id, host) => new TerraformPki(scope, id, host, (pki) => readClusterApiSecrets(pki, host, secrets)),
    );
  }

  /** @internal */
  public readonly create: (scope: Construct, id: string, host: IPkiHost) => IPki;

  private constructor(create: Certificates["create"]) {
    this.create = create;
  }
}
