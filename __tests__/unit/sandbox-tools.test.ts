import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cached } from "../../programs/sandbox/tools/cache";
import { installTool } from "../../programs/sandbox/tools/install";
import { useCache } from "../../programs/sandbox/tools/prune";

const original = { ...process.env };
let cache: string;
beforeEach(() => {
  cache = process.env.VIRTUAL_CLUSTERS_CACHE = mkdtempSync(join(tmpdir(), "cache-"));
});
afterEach(() => {
  rmSync(cache, { recursive: true });
  process.env = { ...original };
});

describe("the cache", () => {
  test("fills a folder once, however many ask at a time", async () => {
    const fill = jest.fn(async (folder) => {
      mkdirSync(folder);
      await sleep(30);
      writeFileSync(join(folder, "last"), "");
    });
    const seen = await Promise.all([1, 2, 3].map(async () => readdirSync(await cached("tool", fill))));
    expect(seen).toEqual([["last"], ["last"], ["last"]]);
    expect(fill).toHaveBeenCalledTimes(1);
  });

  test("stops waiting for another process when it is interrupted", async () => {
    symlinkSync(String(process.pid), join(cache, "tool.lock"));
    await expect(cached("tool", jest.fn(), AbortSignal.timeout(50))).rejects.toMatchObject({ name: "TimeoutError" });
  });

  test("starts over where a process died halfway", async () => {
    mkdirSync(join(cache, "tool", "half"), { recursive: true });
    symlinkSync(String(spawnSync("true").pid), join(cache, "tool.lock"));
    expect(readdirSync(await cached("tool", async (folder) => mkdirSync(folder)))).toEqual([]);
  });
});

describe("a sandbox that starts", () => {
  const pinned = ["tools/terraform-new", "builds/etcd-new"];
  const entries = () => ["tools", "builds"].flatMap((folder) => readdirSync(join(cache, folder))).sort();
  beforeEach(async () => {
    for (const entry of [...pinned, "tools/terraform-old", "builds/etcd-old"])
      await cached(entry, async (folder) => mkdirSync(folder));
    mkdirSync(join(cache, "users"));
  });

  test("drops what no pin names, though a sandbox that was killed has left its note", async () => {
    writeFileSync(join(cache, "users", String(spawnSync("true").pid)), "");
    const release = await useCache(pinned);
    expect(entries()).toEqual(["etcd-new", "etcd-new.complete", "terraform-new", "terraform-new.complete"]);
    expect(readdirSync(join(cache, "users"))).toEqual([String(process.pid)]);
    release();
    expect(readdirSync(join(cache, "users"))).toEqual([]);
  });

  test("drops nothing while another is up, which may have other pins", async () => {
    writeFileSync(join(cache, "users", String(process.ppid)), "");
    await useCache(pinned);
    expect(entries()).toEqual(expect.arrayContaining(["etcd-old", "terraform-old"]));
  });
});

describe("without micromamba", () => {
  // Stands in for micromamba: it notes its arguments in the folder that it is asked to make.
  const program = '#!/bin/sh\n/bin/mkdir -p "$5" && echo "$@" > "$5/arguments"\n';
  let checksum: string | undefined;
  const releases = createServer(({ url }, response) => {
    const body = url.endsWith(".sha256") ? checksum : program;
    response.writeHead(body ? 200 : 404, { connection: "close" }).end(body);
  });
  beforeAll(() => once(releases.listen(0, "127.0.0.1"), "listening"));
  afterAll(() => releases.close());
  beforeEach(() => {
    process.env.PATH = cache;
    process.env.VIRTUAL_CLUSTERS_MICROMAMBA_MIRROR = `http://127.0.0.1:${releases.address().port}`;
  });

  test("it is downloaded, and installs the pinned packages from conda-forge alone", async () => {
    checksum = `${createHash("sha256").update(program).digest("hex")}\n`;
    const progress = jest.fn((_title, step) => step());
    const folder = await installTool("terraform", { progress });
    await installTool("terraform", { progress });
    expect(readFileSync(join(folder, "arguments"), "utf8")).toMatch(
      /--override-channels --channel conda-forge terraform=\d/,
    );
    expect(progress.mock.calls.map(([title]) => title)).toEqual([expect.stringContaining("Installing terraform=")]);
  });

  test.each([
    ["0".repeat(64), "but its release says 0000"],
    [undefined, "Install micromamba yourself"],
  ])("with the checksum %s nothing is installed", async (published, message) => {
    checksum = published;
    await expect(installTool("terraform")).rejects.toThrow(message);
    expect(readdirSync(join(cache, "tools"))).toEqual([]);
  });
});
