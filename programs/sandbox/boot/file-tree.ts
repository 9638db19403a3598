import { copyFileSync, constants, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** A file's text, a copy of a file of this machine, or a symbolic link. Text that starts with `#!` is executable. */
export type FileSource = string | { readonly copy: string } | { readonly link: string };

/** Files by their absolute path in some root file system. */
export type FileTree = Readonly<Record<string, FileSource | Buffer>>;

export function writeTree(root: string, files: FileTree): void {
  for (const [name, source] of Object.entries(files)) {
    const path = join(root, name);
    mkdirSync(dirname(path), { recursive: true });
    if (typeof source === "string") writeFileSync(path, source, { mode: source.startsWith("#!") ? 0o755 : 0o644 });
    else if (Buffer.isBuffer(source)) writeFileSync(path, source);
    else if ("link" in source) symlinkSync(source.link, path);
    else copyFileSync(source.copy, path, constants.COPYFILE_FICLONE);
  }
}
