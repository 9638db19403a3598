/** How people sign in, and what they may do. */
export interface AccessOptions {
  /** The OpenID Connect provider that they sign in with. */
  readonly oidc: {
    /** The API server must reach it over the internet, on port 443, and it needs a publicly trusted certificate. */
    readonly issuerUrl: string;
    /** The audience of the ID tokens. */
    readonly clientId: string;
    /**
     * The claim that names the user.
     * @default "sub"
     */
    readonly usernameClaim?: string;
    /**
     * The claim that lists the user's groups.
     * @default "groups"
     */
    readonly groupsClaim?: string;
    /**
     * Goes before each user's and group's name, so that the provider cannot name one of the cluster's own.
     * @default "oidc:"
     */
    readonly prefix?: string;
    /**
     * Claims that a token must have, with these values.
     * @default - none
     */
    readonly requiredClaims?: Readonly<Record<string, string>>;
  };
  /**
   * What the members of the provider's groups may do.
   * @default - none, so that someone who signs in may do nothing
   */
  readonly groups?: readonly {
    /** The group as the provider names it, without the prefix. */
    readonly group: string;
    /** A ClusterRole: `cluster-admin`, `admin`, `edit`, `view`, or one of your own. */
    readonly role: string;
    /**
     * Where the role holds. A namespace that is missing is made, and is never deleted.
     * @default - in the whole cluster
     */
    readonly namespaces?: readonly string[];
  }[];
}
