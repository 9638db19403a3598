import { closest, suggest } from "../../core/spelling";
import { type Path, formatPath } from "../../core/value-path";
import type { Section, Shape } from "./shape";

/** The likely fix for a key that a section does not take: its spelling, or its indentation. */
export function adviseOnKey(key: string, section: Section, path: Path, root: Section): string {
  const keys = [...section.keys.keys()].sort();
  if (closest(key, keys) === undefined) {
    const here = path.filter((step) => typeof step === "string");
    const [home] = homes(key, root, []).sort((a, b) => steps(here, a) - steps(here, b));
    // A key such as `enabled` has a home everywhere, so only a near one says anything.
    if (home && steps(here, home) <= 2) {
      return `It belongs ${home.length > 0 ? `under ${formatPath(home)}` : "at the top level"}: check its indentation.`;
    }
  }
  return keys.length > 0 ? suggest(key, keys) : "Remove it.";
}

function homes(key: string, shape: Shape, path: string[]): string[][] {
  if (shape.type === "list") return homes(key, shape.item, path);
  if (shape.type !== "section") return [];
  const below = [...shape.keys].flatMap(([name, inner]) => homes(key, inner, [...path, name]));
  return shape.keys.has(key) ? [path, ...below] : below;
}

/** How many levels up and down it is from one section to another. */
function steps(from: readonly string[], to: readonly string[]): number {
  const fork = from.findIndex((step, index) => step !== to[index]);
  return from.length + to.length - 2 * (fork < 0 ? from.length : fork);
}
