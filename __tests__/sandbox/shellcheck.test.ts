import { readFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../programs/sandbox/processes";
import { checkoutFiles } from "../support/folders";
import { ROOT, TIMEOUT, toolPath } from "../support/sandbox";

test(
  "shellcheck accepts every shell script",
  async () => {
    const scripts = (await checkoutFiles()).filter(
      (file) => file.endsWith(".sh") || /^#!.*\b(ba)?sh\b/.test(readFileSync(join(ROOT, file), "utf8")),
    );
    expect(scripts).toEqual(expect.arrayContaining([".ci/run", "lib/nodes/files/join.sh"]));
    const command = [await toolPath("shellcheck"), "--external-sources", "--source-path=SCRIPTDIR", ...scripts];
    expect(await run(command, { cwd: ROOT }).catch((error) => error.stdout || error.message)).toBe("");
  },
  TIMEOUT,
);
