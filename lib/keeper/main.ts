import { messageOf } from "./failures";

/** Each takes one argument, and loads only its own code. */
const COMMANDS: Record<string, (argument: string) => Promise<void>> = {
  keep: async (settingsFile) => (await import("./keep.js")).keep(settingsFile),
};

// A container's first process has no default handler. Every step is safe to repeat, so nothing needs finishing.
process.once("SIGTERM", () => process.exit(143));

const [command = "", argument = ""] = process.argv.slice(2);
(COMMANDS[command]?.(argument) ?? Promise.reject(`There is no command "${command}".`)).catch((error: unknown) => {
  console.error(messageOf(error));
  process.exit(1);
});
