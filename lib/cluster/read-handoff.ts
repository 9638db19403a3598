import { readFileSync, statSync } from "node:fs";
import type { IConstruct } from "constructs";
import * as z from "zod";
import { HANDOFF_VERSION, type Handoff } from "../contracts/handoff";
import type { KubernetesVersion } from "../contracts/versions";
import { ConfigError, refuse } from "../core/errors";
import { isKubernetesVersion } from "../core/version-checks";

const MAX_BYTES = 64 * 1024;
const FIX = "Ask the platform team for the cluster's handoff output, saved as JSON.";

/** Names and ARNs. They go into Terraform's templates, so nothing that has a meaning there is let in. */
const name = z.string().regex(/^[\w.:/@+=,-]+$/, "expected a name or an ARN");
const port = z.int().min(1).max(65535);
const agreedRole = z.object({ roleName: name, trustedRoleArn: name });

const schema: z.ZodType<Handoff> = z.object({
  version: z.literal(HANDOFF_VERSION),
  clusterName: name,
  kubernetesVersion: z.custom<KubernetesVersion>(isKubernetesVersion, {
    error: "not a version that this release of cdktf-virtual-clusters knows, so upgrade it",
  }),
  account: z.string().regex(/^\d{12}$/, "expected twelve digits"),
  region: name,
  podCidr: z.cidrv4(),
  serviceCidr: z.cidrv4(),
  cni: z.enum(["flannel", "none"]),
  privateLink: z.object({
    serviceName: name,
    region: name,
    zoneIds: z.array(name),
    hostname: name,
    ports: z.array(port),
  }),
  forwards: z.array(z.object({ address: z.ipv4(), port, endpointPort: port })),
  pauseImage: name,
  secrets: z.object({ joinArn: name, kubeconfigArn: name, kmsKeyArn: name }),
  issuerUrl: name.optional(),
  controllerRoles: z.record(name, agreedRole),
  keeperRole: agreedRole,
});

/** Reads a handoff from a file, or checks one that is parsed already. */
export function readHandoff(scope: IConstruct, source: string | object): Handoff {
  const place = typeof source === "string" ? source : "handoff";
  const document = typeof source === "string" ? parse(scope, source) : source;
  const { version, withdrawn } = Object(document) as Record<string, unknown>;
  refuse(scope, [
    typeof version !== "number" && `${place} is not a handoff: it has no version. ${FIX}`,
    typeof version === "number" &&
      version > HANDOFF_VERSION &&
      `${place} is of version ${version}, and this release reads up to ${HANDOFF_VERSION}. Upgrade cdktf-virtual-clusters.`,
    withdrawn === true &&
      `${place} says that the share was withdrawn. To destroy this stack, use the handoff that it was deployed with.`,
  ]);
  const { data, error } = schema.safeParse(document);
  if (!error) return data;
  throw new ConfigError(
    scope,
    error.issues.map(({ path, message }) => `${place}: ${path.join(".")}: ${message}. ${FIX}`),
  );
}

function parse(scope: IConstruct, path: string): unknown {
  try {
    if (statSync(path).size > MAX_BYTES) throw new Error(`it is over ${MAX_BYTES / 1024} KiB`);
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)));
  } catch (error) {
    throw new ConfigError(scope, `${path} cannot be read as JSON in UTF-8: ${(error as Error).message}. ${FIX}`);
  }
}
