import type { FileSource } from "../file-tree";
import type { LayerName } from "./layers";

/** A stand-in for a container image. It is plain data, so that a test can send one to a running sandbox. */
export interface ImageSpec {
  /** The full reference that pods ask for, with its registry and tag. */
  readonly name: string;
  /** Layers of real programs, the lowest first. */
  readonly layers?: readonly LayerName[];
  readonly files?: Readonly<Record<string, FileSource>>;
  readonly entrypoint?: readonly string[];
  /** The arguments of a container that gives none. */
  readonly args?: readonly string[];
  /** @default "0" */
  readonly user?: string;
  readonly env?: Readonly<Record<string, string>>;
}

/** The first line of a program in an image with the layer `node`. No pod would find an interpreter there. */
export const NODE_SHEBANG = "#!/.stand-in/bin/node";

/** The same for a shell script, in an image with the layer `busybox` or `shell`. */
export const SHELL_SHEBANG = "#!/.stand-in/busybox sh";
