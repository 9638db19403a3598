/** What the command does with odd files and failures. Its work on real clusters is tested in the sandboxes. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { stringify } from "yaml";
import { kubeconfig } from "../../lib/contracts/kubeconfig";
import { BackupCronJob } from "../../programs/cli/backup/cron-job";
import { restore } from "../../programs/cli/backup/restore";
import { Cluster } from "../../programs/cli/cluster";
import { fetchKubeconfig } from "../../programs/cli/kubeconfig";

const NAME = "payments-1a2b3c4d";
const folder = mkdtempSync(join(tmpdir(), "virtual-clusters-cli-"));
let said: jest.SpyInstance;

beforeEach(() => (said = jest.spyOn(console, "error").mockImplementation()));
afterEach(() => jest.restoreAllMocks());
afterAll(() => rmSync(folder, { recursive: true }));

describe("kubeconfig --output", () => {
  const configOf = (name: string, token = "old"): any =>
    kubeconfig(name, { server: "https://api.example.org", "certificate-authority-data": "" }, { token });
  const published = JSON.stringify(configOf(NAME, `a.${btoa(JSON.stringify({ iat: 0, exp: 2 ** 32 }))}.c`));
  const output = join(folder, "kubeconfig");
  const writeOver = (content: string) => {
    jest.spyOn(Cluster.prototype, "secret").mockResolvedValue(published);
    writeFileSync(output, content);
    return fetchKubeconfig(NAME, { region: "us-east-1", output });
  };
  const [own, other] = [configOf(NAME), configOf("other")];

  test.each([
    ["an empty file", "\n"],
    ["an earlier copy", JSON.stringify(own)],
    ["a copy that kubectl has rewritten as YAML", stringify(own)],
  ])("replaces %s", async (_, content) => {
    await writeOver(content);
    expect(readFileSync(output, "utf8")).toBe(`${published}\n`);
  });

  test.each([
    ["another cluster's", stringify(other)],
    ["one with a second user", stringify({ ...own, users: [...own.users, ...other.users] })],
    ["one with a second cluster", JSON.stringify({ ...own, clusters: [...own.clusters, ...other.clusters] })],
    ["other JSON", '{"users": [], "notes": "mine"}'],
    ["text", "# notes\n"],
    ["broken YAML", "users: ["],
  ])("leaves %s alone", async (_, content) => {
    await expect(writeOver(content)).rejects.toThrow("holds something other");
    expect(readFileSync(output, "utf8")).toBe(content);
  });
});

test("restore names the backup that S3 refuses, whose answer to a HEAD has no message", async () => {
  const settings = { store: { bucketName: "backups", region: "us-east-1" }, extension: ".jsonl.gz" };
  const refusal = Object.assign(new Error("UnknownError"), { $metadata: { httpStatusCode: 403 } });
  jest.spyOn(BackupCronJob, "of").mockResolvedValue({ settings } as BackupCronJob);
  jest.spyOn(Cluster.prototype, "aws").mockReturnValue({ send: () => Promise.reject(refusal) });
  const from = `${NAME}/20270102T093000Z.jsonl.gz`;
  await expect(restore(NAME, { region: "us-east-1", from, backupFirst: true })).rejects.toThrow(
    `S3 answers 403 for ${from} in backups.`,
  );
});

test("a name whose addresses all fail is reported with their reasons", async () => {
  const failure = new AggregateError([new Error("first timed out"), new Error("second timed out")]);
  const commands = [(program) => program.action(() => Promise.reject(failure))];
  jest.doMock("../../programs/cli/commands", () => ({ commands }));
  jest.replaceProperty(process, "argv", ["node", "virtual-clusters"]);
  await import("../../programs/cli/main");
  await nextTurn();
  const { exitCode } = process;
  process.exitCode = undefined;
  expect(exitCode).toBe(1);
  expect(said).toHaveBeenCalledWith("virtual-clusters: first timed out; second timed out");
});
