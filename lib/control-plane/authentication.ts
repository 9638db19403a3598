/** The tokens that an API server issues and accepts, as flags that are the same on every engine. */
import { Token } from "cdktf";
import type { Construct } from "constructs";
import { refuse, requireLiterals } from "../core/errors";

/** Sign-in through an OpenID Connect provider. */
export interface OidcOptions {
  /** The API server must reach it over the internet, on port 443, and it needs a publicly trusted certificate. */
  readonly issuerUrl: string;
  /** The audience of the ID tokens. */
  readonly clientId: string;
  /** @default "sub" */
  readonly usernameClaim?: string;
  /** @default "groups" */
  readonly groupsClaim?: string;
  /**
   * Goes before each user's and group's name, so that the provider cannot name one of the cluster's own.
   * @default "oidc:"
   */
  readonly prefix?: string;
  /** Claims that a token must have, with these values. */
  readonly requiredClaims?: Readonly<Record<string, string>>;
}

export interface Authentication {
  /** The public issuer of service-account tokens. @default - the engine's own, which only the cluster can verify */
  readonly serviceAccountIssuer?: string;
  readonly oidc?: Required<OidcOptions>;
}

/** Checks the options and merges the defaults in. */
export function resolveOidc(scope: Construct, options: OidcOptions): Required<OidcOptions> {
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

/** Flags of kube-apiserver, as plain text. `ownIssuer` is the engine's issuer for a cluster that has no public one. */
export function authenticationFlags({ serviceAccountIssuer, oidc }: Authentication, ownIssuer: string): string[] {
  // The first issuer signs. The engine's stays accepted, and stays the audience, so that turning on a public one
  // locks out no pod that runs.
  const issuers = serviceAccountIssuer === undefined ? [ownIssuer] : [serviceAccountIssuer, ownIssuer];
  return [
    ...issuers.map((issuer) => `--service-account-issuer=${issuer}`),
    `--api-audiences=${ownIssuer}`,
    ...(oidc ? oidcFlags(oidc) : []),
  ];
}

function oidcFlags(oidc: Required<OidcOptions>): string[] {
  return [
    `--oidc-issuer-url=${oidc.issuerUrl}`,
    `--oidc-client-id=${oidc.clientId}`,
    `--oidc-username-claim=${oidc.usernameClaim}`,
    `--oidc-username-prefix=${oidc.prefix}`,
    `--oidc-groups-claim=${oidc.groupsClaim}`,
    `--oidc-groups-prefix=${oidc.prefix}`,
    ...Object.entries(oidc.requiredClaims).map(([claim, value]) => `--oidc-required-claim=${claim}=${value}`),
  ];
}
