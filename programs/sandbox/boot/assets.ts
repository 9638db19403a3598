import { packagePath } from "../../../lib/contracts/package-path";

/** A script or configuration file that ships beside this module's source. */
export function asset(path: string): string {
  return packagePath(`programs/sandbox/boot/${path}`);
}

/** The bundle of one program in `stand-ins/`. */
export function standIn(name: string): string {
  return packagePath(`dist/stand-ins/${name}.js`);
}
