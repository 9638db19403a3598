/** What `virtual-clusters status` concludes from what it finds. */
import { JOIN_FAILURE } from "../../lib/contracts/node-pools";
import { POOL_TAG } from "../../lib/contracts/tags";
import { poolFindings } from "../../programs/cli/status/pools";
import { judgeBackups } from "../../programs/keeper/chores/backups";
import { versions } from "../../programs/keeper/chores/nodes";

describe("an instance with no node", () => {
  async function causeOf(state: string, minutes: number, output: string) {
    const Tags = [{ Key: POOL_TAG, Value: "general" }];
    const instance = {
      InstanceId: "i-1",
      State: { Name: state },
      LaunchTime: new Date(Date.now() - minutes * 60_000),
      Tags,
    };
    const aws = () => ({ send: async () => ({ Output: Buffer.from(output).toString("base64") }) });
    const findings = await poolFindings({ aws } as never, [{ Tags }] as never, [instance] as never, new Map());
    return findings.find(({ instanceId }) => instanceId === "i-1")?.cause;
  }

  test.each([
    ["terminated", 20, `[ 9.1] join.sh[7]: ${JOIN_FAILURE}no route\u001b\r\nPowering off`, "no route"],
    [
      "running",
      8,
      "virtual-clusters: waiting to read the secret: 403\n",
      'it is still at "waiting to read the secret: 403"',
    ],
    ["running", 8, "Linux version 6.8\n", "its user data has not run. Does the image have cloud-init?"],
    ["running", 1, "Linux version 6.8\n", undefined],
    ["terminated", 20, "Linux version 6.8\n", undefined],
  ])("%s after %d minutes, with %j on its console", async (state, minutes, output, cause) => {
    expect(await causeOf(state, minutes, output)).toBe(cause);
  });
});

describe("the last backup", () => {
  const ago = (minutes: number) => new Date(Date.now() - minutes * 60_000).toISOString();
  test.each<[string, object, string]>([
    ["ok", { scheduledSince: ago(10) }, "none yet"],
    ["ok", { lastStart: ago(31), lastSuccess: ago(30) }, "30 minutes ago"],
    ["ok", { lastStart: ago(1), lastSuccess: ago(60), running: true }, "60 minutes ago"],
    ["problem", { lastStart: ago(5), lastSuccess: ago(60) }, "failed"],
    ["problem", { lastStart: ago(200), lastSuccess: ago(199) }, "one is due every 60 minutes"],
    ["problem", {}, "none yet; one is due"],
    ["problem", { scheduledSince: undefined }, "the CronJob is gone"],
  ])("case %#: %s", (state, facts, words) => {
    const finding = judgeBackups({ intervalMinutes: 60, scheduledSince: ago(9999), running: false, ...facts });
    expect(finding).toMatchObject({ state, summary: expect.stringContaining(words) });
  });
});

test.each([
  [["v1.36.4", "v1.36.4", "v1.33.4"], "ok", "1 of v1.33.4, 2 of v1.36.4"],
  [["v1.36.4", "v1.32.1"], "problem", "1 of v1.32.1, which an API of v1.36.4 does not support"],
  [["v1.37.0"], "problem", "1 of v1.37.0, which"],
])("kubelets of %j are %s", (kubelets, state, words) => {
  const nodes = kubelets.map((kubeletVersion): any => ({ status: { nodeInfo: { kubeletVersion } } }));
  expect(versions(nodes, "v1.36.4")).toMatchObject({ state, summary: expect.stringContaining(words) });
});
