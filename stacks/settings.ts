/** The stacks' settings come from environment variables. An empty one counts as not set. */
import type { EksHostOptions, KubernetesVersion, NodePoolOptions } from "cdktf-virtual-clusters";

export function setting(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

/** Items with commas between them. */
export function listSetting(name: string): string[] | undefined {
  return setting(name)
    ?.split(/\s*,\s*/)
    .filter(Boolean);
}

function numberSetting(name: string): number | undefined {
  const value = setting(name);
  if (value === undefined) return undefined;
  if (/^\d+$/.test(value)) return Number(value);
  throw new Error(`${name} is "${value}". Give a whole number.`);
}

export function choiceSetting<const T extends string>(name: string, choices: readonly T[]): T | undefined {
  const value = setting(name) as T | undefined;
  if (value === undefined || choices.includes(value)) return value;
  throw new Error(`${name} is "${value}". Use one of ${choices.join(", ")}.`);
}

export function flagSetting(name: string): boolean | undefined {
  const value = choiceSetting(name, ["true", "false"]);
  return value && value === "true";
}

/** A minor version or a patch release. The cluster checks it. */
export function versionSetting(): KubernetesVersion | undefined {
  return setting("KUBERNETES_VERSION") as KubernetesVersion | undefined;
}

export function hostSettings(): EksHostOptions {
  return { clusterName: setting("HOST_CLUSTER") ?? "platform", storageClass: setting("STORAGE_CLASS") };
}

export function poolSettings(): NodePoolOptions {
  const minSize = numberSetting("MIN_NODES") ?? 2;
  return {
    instanceTypes: listSetting("INSTANCE_TYPES") ?? ["t3.large"],
    minSize,
    maxSize: numberSetting("MAX_NODES") ?? minSize,
  };
}
