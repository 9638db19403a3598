import type { Construct } from "constructs";
import type { KeeperCommand, KeeperCommands } from "../contracts/keeper-commands";
import type { AdminFiles } from "../contracts/keeper-settings";
import type { AdminAccess } from "../control-plane/types";
import { packageAsset } from "../core/package-asset";
import { expr, json } from "../core/terraform";
import type { SecretOrConfigMap } from "../kubernetes/namespace";
import type { HostNamespace } from "../workloads/host-namespace";
import { type Container, NODE } from "../workloads/pod-template";

const FOLDER = "/keeper";
const ADMIN_FOLDER = "/var/run/secrets/admin";
/** For a command that mostly sleeps, memory counts for more than speed: a small heap, and no compiled code. */
const IDLE_FLAGS = ["--optimize-for-size", "--no-opt", "--no-sparkplug"];

interface RunOptions {
  /** The container's name. @default - the command's */
  readonly name?: string;
  /** Whether it gets the certificate of the cluster's administrator. */
  readonly admin?: boolean;
  /** Whether it works through much data and ends. */
  readonly busy?: boolean;
  /** Its other volumes. */
  readonly mounts?: Container["mounts"];
}

/** The bundle of programs/keeper in a ConfigMap, for the stock Node image to run. */
export class KeeperProgram {
  public readonly adminFiles: AdminFiles;
  public readonly volumes: { readonly program: SecretOrConfigMap; readonly admin: SecretOrConfigMap };
  /** Changes with the code and the image. */
  public readonly revision: string;

  constructor(
    scope: Construct,
    namespace: HostNamespace,
    private readonly image: string,
    { server, secret, keys }: AdminAccess,
  ) {
    const folder = packageAsset(scope, "dist/keeper");
    const resource = namespace.add(scope, "program", {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "keeper" },
      // Neither is secret. Marking them so keeps them out of the plan.
      data: { "start.js": expr`sensitive(file(${`${folder}/start.js`}))` },
      binaryData: { "main.js.br": expr`sensitive(filebase64(${`${folder}/main.js.br`}))` },
    });
    // The folder's name is a hash of its content.
    const program: SecretOrConfigMap = { kind: "ConfigMap", name: "keeper", resource, revision: folder };
    // The certificate is read anew for each call, so a renewal needs no restart.
    this.volumes = { program, admin: { ...secret, keys: Object.values(keys), revision: undefined } };
    this.revision = `${folder} ${image}`;
    const path = (key: string): string => `${ADMIN_FOLDER}/${key}`;
    this.adminFiles = { server, ca: path(keys.ca), certificate: path(keys.certificate), key: path(keys.key) };
  }

  /** A container that runs one of its commands. */
  public container<Command extends KeeperCommand>(
    command: Command,
    input: KeeperCommands[Command],
    options: RunOptions = {},
  ): Container {
    const { name = command, admin, busy, mounts } = options;
    return {
      name,
      image: this.image,
      command: [NODE, ...(busy ? [] : IDLE_FLAGS), `${FOLDER}/start.js`, command, json(input)],
      mounts: { program: FOLDER, ...(admin && { admin: ADMIN_FOLDER }), ...mounts },
      requests: busy ? { cpu: "100m", memory: "128Mi" } : { cpu: "5m", memory: "48Mi" },
      memoryShare: 1 / 4,
    };
  }
}
