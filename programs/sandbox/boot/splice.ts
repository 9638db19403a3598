import type { Duplex } from "node:stream";

/** Joins two streams both ways. When one breaks, or the second cannot be had, so does the other. */
export function splice(near: Duplex, opening: Duplex | Promise<Duplex>): void {
  near.on("error", () => undefined);
  const join = (far: Duplex): void => {
    if (near.destroyed) return void far.destroy();
    far.on("error", () => undefined);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      // A stream that ended in good order may have left bytes that the other has yet to write.
      from.pipe(to).on("close", () => (to.readableEnded ? from.end() : from.destroy()));
    }
  };
  if (opening instanceof Promise) opening.then(join, () => near.destroy());
  else join(opening);
}
