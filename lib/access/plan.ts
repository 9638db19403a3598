import { Token } from "cdktf";
import type { Construct } from "constructs";
import type { Oidc } from "../control-plane/authentication";
import { refuse, requireLiterals, switchedOptions } from "../core/errors";
import type { Manifest } from "../kubernetes/objects";
import { groupBindings } from "./groups";
import type { IssuerProps } from "./issuer";
import type { AccessOptions } from "./options";

export interface AccessPlan {
  /** Given if the cluster's token issuer is published. */
  readonly issuer?: Pick<IssuerProps, "servedBy">;
  readonly oidc?: Oidc;
  /** The roles of the provider's groups. */
  readonly bindings: readonly Manifest[];
}

interface AccessChoices {
  readonly workloadIdentity?: boolean | Partial<AccessPlan["issuer"]>;
  readonly access?: AccessOptions;
}

export function planAccess(scope: Construct, { workloadIdentity = false, access }: AccessChoices): AccessPlan {
  const published = switchedOptions(workloadIdentity);
  const servedBy = published?.servedBy ?? "s3";
  const oidc = access && resolveOidc(scope, access.oidc);
  return {
    issuer: published && { servedBy },
    oidc,
    bindings: oidc ? groupBindings(scope, oidc.prefix, access?.groups) : [],
  };
}

/** Checks the options and merges the defaults in. */
function resolveOidc(scope: Construct, options: AccessOptions["oidc"]): Oidc {
  const { issuerUrl, clientId, usernameClaim = "sub", groupsClaim = "groups" } = options;
  const { prefix = "oidc:", requiredClaims = {} } = options;
  requireLiterals(scope, { "oidc.prefix": prefix, "oidc.requiredClaims": requiredClaims });
  refuse(scope, [
    !Token.isUnresolved(issuerUrl) &&
      !/^https:\/\/[a-z0-9.-]+(:443)?(\/[^\s?#]*)?$/i.test(issuerUrl) &&
      `oidc.issuerUrl is "${issuerUrl}". Give an https URL on port 443, with no query, like "https://login.example.com".`,
    ...Object.entries({ clientId, usernameClaim, groupsClaim }).map(
      ([name, value]) => !value && `oidc.${name} is empty. Give the value that your provider uses.`,
    ),
    // A lone dash is the API server's word for no prefix.
    (prefix === "-" || "system:".startsWith(prefix) || prefix.startsWith("system:")) &&
      `oidc.prefix is "${prefix}", which lets the provider make anyone a member of system:masters. Give one like "oidc:".`,
    ...Object.keys(requiredClaims).map(
      (claim) => !/^[^=]+$/.test(claim) && `oidc.requiredClaims has the claim "${claim}". Give a name without "=".`,
    ),
  ]);
  return { issuerUrl, clientId, usernameClaim, groupsClaim, prefix, requiredClaims };
}
