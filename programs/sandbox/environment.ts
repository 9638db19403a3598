import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { DEFAULT_REGION, profileSection } from "./aws/accounts";

/** Set in a sandbox, to its folder. */
export const SANDBOX_VARIABLE = "VIRTUAL_CLUSTERS_SANDBOX";

/** Variables that lead to the user's accounts, clusters or state. A stack's inputs, `TF_VAR_*`, are kept. */
const DROPPED = /^(AWS_|AMAZON_|BOTO_|KUBE|HELM_|TF_(?!VAR_|LOG)|TFE_|TOFU_|TERRAFORM_|XDG_|(HTTPS?|ALL|NO)_PROXY$)/i;

export interface Surroundings {
  readonly folder: string;
  readonly awsEndpoint: string;
  readonly kubeconfig: string;
  /** The emulated account of each profile. */
  readonly profiles: Readonly<Record<string, string>>;
  /** What commands may reach, in the syntax of NO_PROXY. */
  readonly reachable: readonly string[];
}

/** Makes a home folder with nothing of the user's in it, and gives the variables that keep tools inside the sandbox. */
export function isolate({
  folder,
  awsEndpoint,
  kubeconfig,
  profiles,
  reachable,
}: Surroundings): Record<string, string> {
  const home = join(folder, "home");
  const awsConfig = join(home, ".aws", "config");
  mkdirSync(dirname(awsConfig), { recursive: true });
  const sections = Object.entries(profiles).map(([name, account]) => profileSection(name, account));
  writeFileSync(awsConfig, sections.join(""));

  // Should something still name a real endpoint, the emulator, as its proxy, refuses it.
  const proxies = { HTTP_PROXY: awsEndpoint, HTTPS_PROXY: awsEndpoint, NO_PROXY: reachable.join(",") };
  return {
    [SANDBOX_VARIABLE]: folder,
    HOME: home,
    KUBECONFIG: kubeconfig,
    AWS_CONFIG_FILE: awsConfig,
    AWS_SHARED_CREDENTIALS_FILE: join(home, ".aws", "credentials"),
    AWS_ENDPOINT_URL: awsEndpoint,
    AWS_EC2_METADATA_DISABLED: "true",
    CHECKPOINT_DISABLE: "1",
    ...proxies,
    ...Object.fromEntries(Object.entries(proxies).map(([name, value]) => [name.toLowerCase(), value])),
  };
}

/** What a sandbox sets besides: defaults that a command may change. */
export function conveniences(bin: string, cache: string): Record<string, string> {
  return {
    // A version manager's `node` would look for its settings in the real home folder.
    PATH: [bin, dirname(process.execPath), process.env.PATH].join(delimiter),
    AWS_REGION: DEFAULT_REGION,
    AWS_PAGER: "",
    VIRTUAL_CLUSTERS_CACHE: cache,
    npm_config_update_notifier: "false",
  };
}

export function withoutDropped(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !DROPPED.test(name)));
}
