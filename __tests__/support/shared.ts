import { existsSync } from "node:fs";
import { resolve } from "node:path";

const SHARED = resolve(__dirname, "../../../shared");

/** The place of an upstream schema, which are kept beside the checkout. */
export const sharedPath = (file: string) => resolve(SHARED, file);

/** `test`, reported as skipped where those files are absent. */
export const testWithShared = existsSync(SHARED) ? test : test.skip;
