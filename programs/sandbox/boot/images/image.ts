import { readFileSync } from "node:fs";
import { asset, standIn } from "../assets";
import type { FileSource } from "../file-tree";
import type { Layer } from "./layers";

/** A stand-in for a container image. */
export interface ImageSpec {
  /** The full reference that pods ask for, with its registry and tag. */
  readonly name: string;
  /** Layers of real programs, the lowest first. */
  readonly layers?: readonly Layer[];
  readonly files?: Readonly<Record<string, FileSource>>;
  readonly entrypoint?: readonly string[];
  /** The arguments of a container that gives none. */
  readonly args?: readonly string[];
  /** @default "0" */
  readonly user?: string;
}

export type Contents = Omit<ImageSpec, "name">;

/** An image in which one of our stand-ins has the place of a real program. Node.js must be in a layer. */
export function played(path: string, program: string, layers: readonly Layer[]): Contents {
  const text = `#!/.stand-in/bin/node\n${readFileSync(standIn(program), "utf8")}`;
  return { layers, files: { [path]: text }, entrypoint: [path] };
}

/** An image with one real program. */
export function holding(path: string, program: string, ...below: Layer[]): Contents {
  return { layers: [...below, { files: { [path]: { copy: program } } }], files: {}, entrypoint: [path] };
}

export function script(name: string): string {
  return readFileSync(asset(`scripts/${name}.sh`), "utf8");
}
