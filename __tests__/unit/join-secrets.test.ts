import { joinSecrets } from "../../programs/keeper/chores/join-secrets";
import { SecretWriter } from "../../programs/keeper/secret-writer";

afterEach(() => jest.restoreAllMocks());

test("a new join token is published once half of the last one's life is over, and that one lives to its end", async () => {
  const start = Date.parse("2030-01-01T00:00:00Z");
  const now = jest.spyOn(Date, "now");
  let published = "";
  jest.spyOn(SecretWriter.prototype, "read").mockImplementation(async () => published);
  jest.spyOn(SecretWriter.prototype, "write").mockImplementation(async (value) => void (published = value));
  const tokens = new Map();
  const api = {
    connection: () => ({ ca: "ca" }),
    list: async () => [...tokens.values()],
    create: async (path, secret) => tokens.set(`${path}/${secret.metadata.name}`, secret) && secret,
    delete: async (path) => tokens.delete(path),
  };
  const settings = { secrets: [{ name: "nodes", region: "us-east-1" }], tokenLifetimeSeconds: 100 };
  const round = joinSecrets(settings as any, { api, log: () => {}, report: () => {} } as any);

  const at = async (second: number) => {
    now.mockReturnValue(start + second * 1000);
    await round();
    return { ends: (Date.parse(JSON.parse(published).expiresAt) - start) / 1000, valid: tokens.size };
  };
  expect(await at(0)).toEqual({ ends: 100, valid: 1 });
  expect(await at(49)).toEqual({ ends: 100, valid: 1 });
  expect(await at(51)).toEqual({ ends: 151, valid: 2 });
  expect(await at(100)).toEqual({ ends: 151, valid: 1 });
});
