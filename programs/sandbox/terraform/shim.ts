/** The `terraform` on a sandbox's PATH. It runs the real one on a confined copy of the stack. */
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { runAttached } from "../tether";
import type { ShimSettings } from "./install";
import { digest, stage } from "./stage";

/** These name a state or a backend behind the configuration's back. */
const REFUSED_FLAG = /^--?(state|state-out|backup|backup-out|backend-config|from-module|plugin-dir|config)(=|$)/;

/** Flags whose value may come as the next argument. */
const TAKES_VALUE = /^--?(out|var|var-file|target|replace|parallelism|lock-timeout|generate-config-out)$/;

async function main([settingsFile = "", ...given]: readonly string[]): Promise<number> {
  const settings = JSON.parse(readFileSync(settingsFile, "utf8")) as ShimSettings;
  const chdir = /^-chdir=(.*)/.exec(given[0] ?? "")?.[1];
  const source = resolve(chdir ?? ".");
  const [command = "-help", ...rest] = joinValues(given.slice(chdir === undefined ? 0 : 1));

  const refused = rest.find((argument) => REFUSED_FLAG.test(argument));
  if (refused) throw new Error(`${refused} could reach real state, so the sandbox refuses it.`);
  // cdktf runs this after each init. It would ask the registry, for a lock file that no real deploy will see.
  if (command === "providers" && rest[0] === "lock") return 0;

  // A saved plan carries its own backend and providers, so only one that was made here may be applied.
  const plans = join(settings.folder, "plans");
  const recordOf = (plan: string): string => join(plans, digest(readFileSync(plan)));
  let saved: string | undefined;
  const args = rest.map((argument) => {
    const [, flag, value] = /^(--?(?:out|var-file|generate-config-out)=)(.*)/.exec(argument) ?? [];
    if (flag && value) {
      if (/^--?out=/.test(flag)) saved = resolve(source, value);
      return flag + resolve(source, value);
    }
    const file = resolve(source, argument);
    if (!["apply", "show"].includes(command) || !statSync(file, { throwIfNoEntry: false })?.isFile()) return argument;
    if (command === "apply" && !existsSync(recordOf(file))) {
      throw new Error(`${file} was not planned in this sandbox, so it could change real resources or state.`);
    }
    return file;
  });

  const inherited = Object.entries(process.env).filter(([name]) => !/^(TF_CLI_ARGS|TF_DATA_DIR|KUBE_)/.test(name));
  const status = await runAttached([settings.program, command, ...args], {
    cwd: /^-*(version|v|help)$/.test(command) ? settings.folder : await stage(source, settings),
    env: { ...Object.fromEntries(inherited), ...settings.env },
  });
  // With -detailed-exitcode, 2 is a plan that has changes.
  if (saved && (status === 0 || status === 2)) {
    mkdirSync(plans, { recursive: true });
    writeFileSync(recordOf(saved), "");
  }
  return status;
}

function joinValues(args: readonly string[]): string[] {
  const joined: string[] = [];
  for (const argument of args)
    joined.push(TAKES_VALUE.test(joined.at(-1) ?? "") ? `${joined.pop()}=${argument}` : argument);
  return joined;
}

main(process.argv.slice(2)).then(
  (status) => (process.exitCode = status),
  (error: Error) => {
    console.error(`Error: ${error.message}`);
    process.exitCode = 1;
  },
);
