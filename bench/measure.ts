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

export interface Run {
  readonly runs?: number;
  readonly env?: NodeJS.ProcessEnv;
}

/** The median wall time and peak memory of a command, each run into an empty output folder. It needs GNU time. */
export function measure(command: readonly string[], { runs = 5, env }: Run = {}): Cost {
  const report = join(scratch, "time");
  const outdir = join(scratch, "out");
  const samples = Array.from({ length: runs }, () => {
    rmSync(outdir, { recursive: true, force: true });
    execFileSync("time", ["--format=%e %M", `--output=${report}`, ...command], {
      cwd: ROOT,
      env: { ...process.env, CDKTF_OUTDIR: outdir, CHECKPOINT_DISABLE: "1", ...env },
      stdio: "pipe",
    });
    const [seconds, kilobytes] = readFileSync(report, "utf8").split(" ").map(Number);
    return { seconds: seconds!, megabytes: kilobytes! / 1024 };
  });
  const median = (key: keyof Cost): number => samples.map((it) => it[key]).sort((a, b) => a - b)[runs >> 1]!;
  return { seconds: median("seconds"), megabytes: median("megabytes") };
}
