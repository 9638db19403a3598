const POWERS = " KMGTPE";

/** The amount that a Kubernetes quantity such as `500m` or `256Gi` stands for, if it is one and not negative. */
export function parseQuantity(quantity: string): number | undefined {
  const [, digits, unit = ""] =
    /^\+?((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+$)?)([KMGTPE]i|[mkMGTPE])?$/.exec(quantity) ?? [];
  if (digits === undefined) return undefined;
  if (unit === "m") return Number(digits) / 1000;
  return Number(digits) * (unit.endsWith("i") ? 1024 : 1000) ** POWERS.indexOf(unit[0]?.toUpperCase() ?? " ");
}
