import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../programs/sandbox/processes";
import { RELEASE_COMMIT } from "./release-commit";
import { ROOT } from "./sandbox";

/** The images that it pinned, where they have other tags now. */
export const RELEASED_IMAGES = {
  etcd: "registry.k8s.io/etcd:3.6.5-0",
  keeper: "public.ecr.aws/docker/library/node:22.20.0-bookworm-slim",
  konnectivityServer: "registry.k8s.io/kas-network-proxy/proxy-server:v0.34.0",
  konnectivityAgent: "registry.k8s.io/kas-network-proxy/proxy-agent:v0.34.0",
};

/** Builds that release from this repository's history, in a folder. Gives its library, and its command's file. */
export async function buildRelease(folder: string) {
  mkdirSync(folder, { recursive: true });
  await run(["git", "cat-file", "-e", RELEASE_COMMIT], { cwd: ROOT }).catch(() => {
    throw new Error(`This clone lacks commit ${RELEASE_COMMIT}. Run: git fetch --unshallow`);
  });
  await run(["sh", "-c", 'git archive "$0" | tar -x -C "$1"', RELEASE_COMMIT, folder], { cwd: ROOT });
  // Both releases must use the one cdktf that makes the test's stacks.
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  await run([process.execPath, "scripts/build.mjs"], { cwd: folder });
  return { library: require(folder), command: join(folder, "dist/cli/main.mjs") };
}
