/** The newest patch releases of the two newest minor versions that conda-forge has. */
export const PREBUILT_KUBERNETES = { current: "1.34.3", previous: "1.33.4" };
const { current, previous } = PREBUILT_KUBERNETES;

/** The Terraform providers that a sandbox offers, at the versions that stacks ask for. */
export const PROVIDERS = { aws: "6.25.0", kubernetes: "2.37.1", helm: "3.1.1", tls: "4.1.0" } as const;

/** The conda-forge packages of each tool. Each tool gets a folder of its own, on first use. */
export const TOOLS = {
  terraform: ["terraform=1.14.9"],
  providers: Object.entries(PROVIDERS).map(([name, version]) => `terraform-provider-${name}=${version}`),
  aws: ["moto=5.1.22", "flask=3.1.3", "flask-cors=6.0.2", "awscli=2.34.24"],
  // The server's package brings the node's.
  kubernetes: [`kubernetes-server=${current}`, `kubernetes-client=${current}`, "etcd=3.4.16"],

  // Only some uses need the rest.
  tofu: ["opentofu=1.11.5"],
  "kubernetes-previous": [`kubernetes-server=${previous}`],
  node: ["nodejs=26.10.0"],
  runc: ["runc=1.4.1"],
  "cni-plugins": ["cni-plugins=1.3.0"],
  coredns: ["coredns=1.8.4"],
  jq: ["jq=1.7.1"],
  shellcheck: ["shellcheck=0.11.0"],
  actionlint: ["actionlint=1.7.12"],
  checkov: ["checkov=3.2.489"],
} as const satisfies Record<string, readonly string[]>;

export type ToolName = keyof typeof TOOLS;
