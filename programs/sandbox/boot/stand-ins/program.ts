import { parseArgs } from "node:util";

type Flags<Defaults> = { [Name in keyof Defaults]: Defaults[Name] extends boolean ? boolean : string };

/**
 * Runs a stand-in with its flags, in Go's manner. It knows only those in `defaults`, and refuses the rest: a flag
 * that it ignored could be misspelt, or could matter, and a test would pass all the same. Where the tests run the real
 * program, which checks them, `others` may be "ignore".
 */
export function program<Defaults extends Record<string, string | boolean>>(
  defaults: Defaults,
  main: (flags: Flags<Defaults>) => Promise<void>,
  others: "refuse" | "ignore" = "refuse",
): void {
  // The first process of a container ignores a signal for which it has no handler.
  process.on("SIGTERM", () => process.exit());
  // Nothing else may hold the process while a watch waits to start over.
  setInterval(() => undefined, 2 ** 30);
  const start = async (): Promise<void> => {
    const isSwitch = (name: string): boolean => typeof defaults[name] === "boolean";
    const args = process.argv.slice(2).map((arg) => (isSwitch(arg.slice(2)) ? `${arg}=true` : arg));
    const options = Object.fromEntries(Object.keys(defaults).map((name) => [name, { type: "string" as const }]));
    const given = Object.entries(parseArgs({ args, options, strict: others === "refuse" }).values);
    const values = given.map(([name, value]) => [name, isSwitch(name) ? value === "true" : value]);
    await main({ ...defaults, ...Object.fromEntries(values) });
  };
  start().catch((error: Error) => {
    console.error(error.message);
    process.exit(1);
  });
}

export function logError(error: unknown): void {
  console.error((error as Error).message);
}
