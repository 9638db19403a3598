/** Rewrites a stack's configuration so that it names nothing outside the sandbox. Pure: no file is touched. */

type Block = Record<string, unknown>;

export interface Configuration {
  terraform?: { backend?: Record<string, Block>; cloud?: Block };
  provider?: Record<string, Block | Block[]>;
  data?: { terraform_remote_state?: Record<string, { backend: string; config?: Block }> };
}

export interface Places {
  readonly kubeconfig: string;
  /** The sandbox's own file for the state that a backend's settings identify. */
  stateFile(type: string, settings: Block): string;
}

export interface Confined {
  readonly configuration: Configuration;
  /** The AWS profiles and state buckets that it takes to exist. */
  readonly profiles: readonly string[];
  readonly buckets: readonly string[];
}

/** Settings of the AWS provider and the S3 backend that say where to connect, or with which real credentials. */
const REAL_AWS =
  /endpoint|proxy|^(access_key|secret_key|token|custom_ca_bundle|(allowed|forbidden)_account_ids|assume_role_with_web_identity)$|^shared_/;

/** Settings of the Kubernetes provider that say nothing of where to connect. */
const NOT_A_CONNECTION = /^(alias|experiments|ignore_annotations|ignore_labels)$/;

export function confine(original: Configuration, places: Places): Confined {
  const configuration = structuredClone(original);
  const profiles = new Set<string>();
  const buckets = new Set<string>();

  const aws = (block: Block): Block => {
    if (typeof block.profile === "string") profiles.add(block.profile);
    return pick(block, (key) => !REAL_AWS.test(key));
  };
  // The emulator's answer about an EKS cluster leads into the sandbox. Any other address could be a real cluster.
  const kubernetes = (block: Block): Block => {
    if (!/^\$\{(data\.)?aws_eks_cluster\.[\w-]+\.endpoint\}$/.test(String(block.host))) {
      return { ...pick(block, (key) => NOT_A_CONNECTION.test(key)), config_path: places.kubeconfig };
    }
    for (const profile of execProfiles(block)) profiles.add(profile);
    return pick(block, (key) => !/^config_|^proxy_url$/.test(key));
  };
  const helm = (block: Block): Block => ({
    ...pick(block, (key) => !/^(registries|.*_path|repository_cache|helm_driver)$/.test(key)),
    kubernetes: kubernetes(([block.kubernetes].flat()[0] ?? {}) as Block),
  });
  const backend = (type: string, settings: Block): [string, Block] => {
    // The emulator has no table for a state's locks.
    if (type === "s3") return [type, pick(aws(settings), (key) => key !== "dynamodb_table")];
    const path = places.stateFile(type, settings);
    return ["local", { path, workspace_dir: `${path}.d` }];
  };

  const { provider = {}, terraform, data } = configuration;
  for (const [name, rewrite] of Object.entries({ aws, kubernetes, helm })) {
    if (provider[name]) provider[name] = [provider[name]].flat().map(rewrite);
  }
  const [declared] = terraform?.cloud
    ? [["remote", terraform.cloud] as const]
    : Object.entries(terraform?.backend ?? {});
  if (terraform && declared) {
    const [type, settings] = backend(declared[0], declared[1]);
    if (type === "s3") buckets.add(String(settings.bucket));
    delete terraform.cloud;
    terraform.backend = { [type]: settings };
  }
  for (const state of Object.values(data?.terraform_remote_state ?? {})) {
    [state.backend, state.config] = backend(state.backend, state.config ?? {});
  }
  return { configuration, profiles: [...profiles], buckets: [...buckets] };
}

function execProfiles({ exec }: Block): string[] {
  const { args = [], env = {} } = ([exec].flat()[0] ?? {}) as { args?: string[]; env?: Record<string, string> };
  return [env.AWS_PROFILE, args.includes("--profile") && args[args.indexOf("--profile") + 1]].filter(
    (profile) => typeof profile === "string",
  );
}

function pick(block: Block, keep: (key: string) => boolean): Block {
  return Object.fromEntries(Object.entries(block).filter(([key]) => keep(key)));
}
