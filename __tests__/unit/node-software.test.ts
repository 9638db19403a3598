/** Runs the nodes' own `software.sh` on a folder that plays a machine, with a `curl` that serves another. */
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { nodeFile } from "../../lib/nodes/node-files";
import type { NodeOptions } from "../../lib/nodes/node-options";
import { nodeSettings } from "../../lib/nodes/node-settings";

const TOOLS = ["bash", "jq", "grep", "sort", "sha256sum", "install", "tar", "gzip", "mkdir", "cp", "rm"];
const located = (tool: string) => spawnSync("sh", ["-c", `command -v ${tool}`], { encoding: "utf8" }).stdout?.trim();
const describeWithTools = process.platform === "linux" && TOOLS.every(located) ? describe : describe.skip;

const BANNERS = {
  containerd: "containerd github.com/containerd/containerd/v2 v",
  runc: "runc version ",
  kubelet: "Kubernetes v",
  kubeadm: "v",
};
const program = (name: string, version: string) => `#!/bin/sh\necho "${BANNERS[name]}${version}"\n`;
const sha256 = (content: string | Buffer) => createHash("sha256").update(content).digest("hex");
const GITHUB = "https://github.com";

let root: string;

function put(path: string, content: string | Buffer) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), content, { mode: 0o755 });
}

const serve = (url: string, content: string | Buffer) => put(`web/${url}`, content);

function serveKubernetes(version: string, origin = "https://dl.k8s.io", prints = version) {
  for (const name of ["kubelet", "kubeadm"]) {
    const url = `${origin}/release/v${version}/bin/linux/amd64/${name}`;
    serve(url, program(name, prints));
    serve(`${url}.sha256`, sha256(program(name, prints)));
  }
}

function serveContainerd(version: string) {
  const name = `containerd-${version}-linux-amd64.tar.gz`;
  const url = `${GITHUB}/containerd/containerd/releases/download/v${version}/${name}`;
  put("archive/bin/containerd", program("containerd", version));
  const archive = spawnSync("tar", ["-czf", "-", "-C", join(root, "archive"), "bin"]).stdout;
  serve(url, archive);
  serve(`${url}.sha256sum`, `${sha256(archive)}  ${name}\n`);
  return sha256(archive);
}

/** Gives why the script failed, the addresses that it fetched, and the version that each program then has. */
function install(options: NodeOptions, image: Record<string, string> = {}) {
  const versions = { containerd: "2.1.5", runc: "1.3.0", kubelet: "1.36.11", kubeadm: "1.36.11", ...image };
  for (const [name, version] of Object.entries(versions)) put(`usr/bin/${name}`, program(name, version));
  const contract = { hostname: "api.test", forwards: [], kubernetesVersion: "1.36" } as any;
  put("node.json", JSON.stringify(nodeSettings(contract, options, ["amd64"])));
  put("fetched", "");
  const script = `set -euo pipefail
    STATE=. SETTINGS=node.json
    say() { :; }
    setting() { jq -r "$1" "$SETTINGS"; }
    fail() { echo "$1" >&2; exit 1; }
    retry() { "\${@:2}" 2>/dev/null || fail "could not $1"; }
    uname() { echo x86_64; }
    curl() { echo "\${!#}" >>fetched; cp "web/\${!#}" "\${@: -2:1}"; }
    ${nodeFile("software.sh").replaceAll(/\/usr\/local|\/opt\/cni/g, (path) => root + path)}
    install_software`;
  const PATH = ["usr/local/sbin", "usr/local/bin", "usr/bin"].map((it) => join(root, it)).join(":");
  const bash = (code: string) =>
    spawnSync("bash", ["--norc", "-c", code], { cwd: root, env: { PATH }, encoding: "utf8" });
  const { status, stderr } = bash(script);
  return {
    failure: status === 0 ? undefined : stderr,
    fetched: readFileSync(join(root, "fetched"), "utf8").split("\n").filter(Boolean),
    ...Object.fromEntries(Object.keys(BANNERS).map((name) => [name, bash(name).stdout.match(/\d+\.\d+\.\d+/)?.[0]])),
  };
}

describeWithTools("a node's software", () => {
  beforeEach(() => {
    root = mkdtempSync(join(tmpdir(), "node-software-"));
    put("opt/cni/bin/bridge", "");
    for (const folder of ["usr/bin", "usr/local/bin"]) mkdirSync(join(root, folder), { recursive: true });
    for (const tool of TOOLS) symlinkSync(located(tool), join(root, "usr/bin", tool));
  });
  afterEach(() => rmSync(root, { recursive: true }));

  test("an image that fits is kept", () => {
    for (const kubernetesVersion of ["1.36", "1.36.11"] as const) {
      expect(install({ kubernetesVersion })).toMatchObject({ failure: undefined, fetched: [], kubelet: "1.36.11" });
    }
  });

  test("a patch release replaces any other, verified by the checksum that it publishes", () => {
    serveKubernetes("1.36.1");
    const node = install({ kubernetesVersion: "1.36.1" });
    expect(node).toMatchObject({ failure: undefined, kubelet: "1.36.1", kubeadm: "1.36.1", containerd: "2.1.5" });
    expect(node.fetched).toContain("https://dl.k8s.io/release/v1.36.1/bin/linux/amd64/kubelet.sha256");
  });

  test.each([
    ["0".repeat(64), "the download of kubelet does not have the checksum"],
    ["<html>Sign in</html>", "kubelet.sha256 has no checksum of kubelet"],
    ["", "kubelet.sha256 has no checksum of kubelet"],
  ])("nothing is installed when the published checksum is %j", (published, reason) => {
    serveKubernetes("1.36.1");
    serve("https://dl.k8s.io/release/v1.36.1/bin/linux/amd64/kubelet.sha256", published);
    expect(install({ kubernetesVersion: "1.36.1" })).toMatchObject({
      failure: expect.stringContaining(reason),
      kubelet: "1.36.11",
    });
  });

  test("a pinned release is verified by the library's checksum, whatever is published", () => {
    serveKubernetes("1.35.8");
    expect(install({ kubernetesVersion: "1.35" }).failure).toContain("does not have the checksum 6971b9f9");
  });

  test("a mirror is believed only with the user's checksums", () => {
    const mirror = "https://mirror.test";
    serveKubernetes("1.36.1", mirror);
    const kubernetesVersion = "1.36.1";
    expect(install({ kubernetesVersion, software: { mirror } })).toMatchObject({
      failure: "there is no checksum of kubelet for x86_64\n",
      fetched: [],
    });
    const sum = (name: string) => ({ "1.36.1": sha256(program(name, "1.36.1")) });
    const checksums = { amd64: { kubelet: sum("kubelet"), kubeadm: sum("kubeadm") } };
    expect(install({ kubernetesVersion, software: { mirror, checksums } })).toMatchObject({
      failure: undefined,
      fetched: ["kubelet", "kubeadm"].map((name) => `${mirror}/release/v1.36.1/bin/linux/amd64/${name}`),
    });
  });

  test("a download of another version than its name says ends the join", () => {
    serveKubernetes("1.36.1", undefined, "1.37.0");
    expect(install({ kubernetesVersion: "1.36.1" }).failure).toContain("kubelet is not version 1.36.1");
  });

  test("containerd 1 stays for Kubernetes 1.34, and is replaced for 1.36", () => {
    const software = { checksums: { amd64: { containerd: { "2.3.4": serveContainerd("2.3.4") } } } };
    const old = { containerd: "1.6.20~ds1", kubelet: "1.34.0", kubeadm: "1.34.0" };
    expect(install({ kubernetesVersion: "1.34", software }, old)).toMatchObject({ failure: undefined, fetched: [] });
    expect(install({ software }, { containerd: "1.7.28" })).toMatchObject({ failure: undefined, containerd: "2.3.4" });
  });

  test("a named containerd and runc replace the image's, wherever it has them", () => {
    serveContainerd("2.3.9");
    const folder = `${GITHUB}/opencontainers/runc/releases/download/v1.4.9`;
    const runc = program("runc", "1.4.9");
    const signed = [
      "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n",
      `${"1".repeat(64)}  runc.arm64`,
      `${sha256(runc)}  runc.amd64`,
      `-----BEGIN PGP SIGNATURE-----\n\n${"iQ".repeat(32)}\n`,
    ];
    serve(`${folder}/runc.amd64`, runc);
    serve(`${folder}/runc.sha256sum`, signed.join("\n"));
    put("usr/local/sbin/runc", program("runc", "1.2.0"));
    expect(install({ software: { containerdVersion: "2.3.9", runcVersion: "1.4.9" } })).toMatchObject({
      failure: undefined,
      containerd: "2.3.9",
      runc: "1.4.9",
    });
  });
});
