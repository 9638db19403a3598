import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const ROOT = join(__dirname, "..");

/** Gone when the benchmark ends. */
export const scratch = mkdtempSync(join(tmpdir(), "virtual-clusters-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export interface Cost {
  readonly seconds: number;
  readonly megabytes: number;
}

/** A command's wall time and peak memory, run into an empty output folder. It needs GNU time. */
function runOnce(command: readonly string[]): Cost {
  const report = join(scratch, "time");
  const outdir = join(scratch, "out");
  rmSync(outdir, { recursive: true, force: true });
  execFileSync("time", ["--format=%e %M", `--output=${report}`, ...command], {
    cwd: ROOT,
    env: { ...process.env, CDKTF_OUTDIR: outdir, CHECKPOINT_DISABLE: "1" },
    stdio: "pipe",
  });
  const [seconds, kilobytes] = readFileSync(report, "utf8").split(" ").map(Number);
  return { seconds: seconds!, megabytes: kilobytes! / 1024 };
}

/** The median cost of each command. They take turns, so that a slow minute of the machine is slow for all. */
export function measure(commands: readonly string[][], count = 7): Cost[] {
  const rounds = Array.from({ length: count }, () => commands.map(runOnce));
  return commands.map((_, index) => {
    const median = (key: keyof Cost): number =>
      rounds.map((costs) => costs[index]![key]).sort((a, b) => a - b)[count >> 1]!;
    return { seconds: median("seconds"), megabytes: median("megabytes") };
  });
}
