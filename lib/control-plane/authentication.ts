/** The tokens that an API server issues and accepts, as flags that are the same on every engine. */

/** An OpenID Connect provider that people sign in with. */
export interface Oidc {
  readonly issuerUrl: string;
  readonly clientId: string;
  readonly usernameClaim: string;
  readonly groupsClaim: string;
  readonly prefix: string;
  readonly requiredClaims: Readonly<Record<string, string>>;
}

export interface Authentication {
  /** The public issuer of service-account tokens. @default - the engine's own, which only the cluster can verify */
  readonly serviceAccountIssuer?: string;
  readonly oidc?: Oidc;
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

function oidcFlags(oidc: Oidc): string[] {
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
