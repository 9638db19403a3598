import { join } from "node:path";

/** The place of a file that ships in the package, given from the package's root. */
export function packagePath(file: string): string {
  return join(__dirname, "..", "..", file);
}
