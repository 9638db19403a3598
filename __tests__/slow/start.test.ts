/** `npm start` with nodes, as users run it. */
import { run } from "../../programs/sandbox/processes";
import { ROOT, TIMEOUT } from "../support/sandbox";

jest.setTimeout(2 * TIMEOUT);

test.each([
  ["--boot", "v1.34.", "it runs a prebuilt Kubernetes 1.34"],
  ["--from-source", "v1.36.", "built from source"],
])("%s ends with an empty second plan and two Ready nodes of %s", async (flag, version, notice) => {
  const output = await run(["sh", "-c", 'npm start -- "$0" 2>&1', flag], { cwd: ROOT });
  expect(output).toContain(notice);
  expect(output).toContain("No changes.");
  expect(output.split("\n").filter((line) => / Ready /.test(line) && line.includes(version))).toHaveLength(2);
});
