import type { DeploymentV1SpecTemplate } from "@cdktf/provider-kubernetes/lib/deployment-v1";

/** The provider names a list after one of its blocks. */
const LISTS: Readonly<Record<string, string>> = {
  container: "containers",
  volume: "volumes",
  volumeMount: "volumeMounts",
  port: "ports",
};
const NUMBERS: Readonly<Record<string, number>> = { runAsUser: 10, runAsGroup: 10, fsGroup: 10, defaultMode: 8 };

/** A pod template in the API's own terms, for Helm. It knows the fields that the hook's pod has. */
export function podManifest(template: DeploymentV1SpecTemplate): object {
  return convert(template) as object;
}

function convert(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(convert);
  if (typeof value !== "object" || value === null) return value;
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return Object.fromEntries(
    fields.map(([key, field]) => {
      if (key in NUMBERS) return [key, parseInt(field, NUMBERS[key])];
      return [LISTS[key] ?? key, convert(key === "projected" ? field[0] : field)];
    }),
  );
}
