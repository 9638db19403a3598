/** What an instance type's name tells, for the decisions that synth must make. */
import type { Architecture } from "../contracts/checksums";

export interface InstanceSize {
  readonly cpus: number;
  readonly memoryGiB: number;
}

export const INSTANCE_TYPE = /^[a-z][a-z0-9-]*\.[a-z0-9-]+$/;

/** Graviton has a `g` right after the generation, but for its first family. Grace is NVIDIA's arm processor. */
const ARM = /^(a1\.|[a-z]+\d+g|p\d+e-gb)/;
/** From their fifth generation these families keep one ratio of memory to CPUs. Only `c5n` does not. */
const REGULAR = /^(?!c5n)([cmr])[5-8][a-z-]*\.(medium|large|(\d*)xlarge)$/;
const GIB_PER_CPU: Readonly<Record<string, number>> = { c: 2, m: 4, r: 8 };
const BURSTABLE = /^t(?:3|3a|4g)\.(\w+)$/;
const BURSTABLE_SIZES = ["nano", "micro", "small", "medium", "large", "xlarge", "2xlarge"];

export function architectureOf(instanceType: string): Architecture {
  return ARM.test(instanceType) ? "arm64" : "amd64";
}

/** The problem with running these types on the default image, if they have one. */
export function driverProblem(instanceTypes: readonly string[]): string | false {
  const gpus = instanceTypes.filter((type) => /^(g|gr|p)\d/.test(type));
  return (
    gpus.length > 0 &&
    `the default image has no driver for the GPU of ${gpus.join(", ")}. Give an image that has one. If you install the driver yourself, write image: NodeImage.ubuntu().`
  );
}

/** The size of a type in the `c`, `m`, `r` and `t` families. Only EC2 knows the others'. */
export function instanceSize(instanceType: string): InstanceSize | undefined {
  const step = BURSTABLE_SIZES.indexOf(BURSTABLE.exec(instanceType)?.[1] ?? "");
  if (step >= 0) return { cpus: Math.max(2, 2 ** (step - 3)), memoryGiB: 2 ** (step - 1) };

  const [, family, size, multiple] = REGULAR.exec(instanceType) ?? [];
  if (!family) return undefined;
  const cpus = size === "medium" ? 1 : size === "large" ? 2 : 4 * Number(multiple || 1);
  return { cpus, memoryGiB: cpus * GIB_PER_CPU[family]! };
}
