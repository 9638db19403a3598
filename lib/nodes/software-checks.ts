/** Refuses node software that would not run, or whose download could not be verified. */
import type { IConstruct } from "constructs";
import { type Architecture, type NodeProgram } from "../contracts/checksums";
import { KUBERNETES_RELEASES, type KubernetesVersion, NODE_SOFTWARE, minorOf } from "../contracts/versions";
import { refuse, requireLiterals, unlike } from "../core/errors";
import { isMap } from "../core/value-path";
import { ARCHITECTURES, type SoftwareFile, type SoftwareOptions, softwareFiles } from "./software";

const RELEASE = /^\d+\.\d+\.\d+$/;
/** The first with a file for each architecture. */
const OLDEST_RUNC = "1.1";

type Problem = string | false;

/** Without an `architecture` the nodes may be of any, and it is enough that one could install its software. */
export function checkSoftware(
  scope: IConstruct,
  version: KubernetesVersion,
  options: SoftwareOptions = {},
  architecture?: Architecture,
): void {
  const { mirror, containerdVersion, runcVersion, checksums = {} } = options;
  requireLiterals(scope, {
    "software.containerdVersion": containerdVersion,
    "software.runcVersion": runcVersion,
  });
  const minor = minorOf(version);
  const { oldestContainerd } = KUBERNETES_RELEASES[minor];
  refuse(scope, [
    unlike(mirror, /^https?:\/\/\S+$/) &&
      `software.mirror "${mirror}" is not a URL. Write it like "https://mirror.example.org/kubernetes".`,
    releaseProblem("containerd", containerdVersion, oldestContainerd, `nodes of Kubernetes ${minor} need`),
    releaseProblem("runc", runcVersion, OLDEST_RUNC, "nodes need"),
  ]);

  const downloads = (architecture ? [architecture] : ARCHITECTURES).map((cpu) =>
    Object.entries(softwareFiles(version, cpu, options)).map(([program, file]) => ({
      ...file,
      property: `software.checksums.${cpu}.${program}`,
      given: checksums[cpu]?.[program as NodeProgram],
    })),
  );
  refuse(scope, downloads.flat().flatMap(checksumProblems));
  const unverified = downloads.map((files) => files.filter(({ sha256 }) => sha256 === undefined));
  if (mirror === undefined || unverified.some((files) => files.length === 0)) return;
  refuse(
    scope,
    unverified[0]!.map(
      (file) =>
        `software.mirror is set, and the library has no checksum for ${file.url.split("/").at(-1)} ${file.version}. ` +
        `Copy it from ${file.checksumUrl} into ${file.property}, as { "${file.version}": "<SHA-256>" }.`,
    ),
  );
}

function releaseProblem(
  program: "containerd" | "runc",
  version: string | undefined,
  oldest: string,
  whoNeeds: string,
): Problem {
  if (version === undefined) return false;
  const said = `software.${program}Version is ${JSON.stringify(version)}`;
  if (!RELEASE.test(version)) return `${said}. Give a whole release, like "${NODE_SOFTWARE[program]}".`;
  return (
    version.localeCompare(oldest, "en", { numeric: true }) < 0 &&
    `${said}, and ${whoNeeds} ${oldest} or later. Name a later one, or leave it out.`
  );
}

/** A checksum that an upgrade has left behind would otherwise be passed over, or fail every node as it boots. */
function checksumProblems(file: SoftwareFile & { property: string; given: unknown }): Problem[] {
  const { property, version, given } = file;
  if (given === undefined) return [];
  if (!isMap(given)) return [`${property} must name its version at synth. Write { "${version}": "<SHA-256>" }.`];
  return [
    given[version] === undefined &&
      `${property} has no checksum for ${version}, which these nodes install. Add that version's, or remove the others.`,
    ...Object.entries(given).map(
      ([key, sha256]) =>
        unlike(String(sha256), /^[0-9a-f]{64}$/) &&
        `${property}["${key}"] is ${JSON.stringify(sha256)}. Give a SHA-256 as 64 lower-case hex digits.`,
    ),
  ];
}
