import { type Locate, type Path, type Problem, type Values, toPath, valueAt } from "../../core/value-path";

/** A property of the cluster that follows from a file. */
export interface Setting {
  /** Such as `endpoint.internal`. */
  readonly property: string;
  readonly value: unknown;
  /** Where the file says so. */
  readonly path: Path;
}

/** A file's values as they are turned into a cluster's settings. Whatever is not taken stays, so none is dropped. */
export class SettingsReader {
  public readonly settings: Setting[] = [];
  public readonly problems: Problem[] = [];

  constructor(
    /** What is left. */
    public readonly values: Values,
    public readonly locate: Locate,
  ) {}

  /** Takes a value out. The table of keys vouches for its type. */
  public take<T>(path: Path | string): T | undefined {
    const steps = toPath(path);
    const parent = valueAt(this.values, steps.slice(0, -1)) as Record<string, T> | undefined;
    const value = parent?.[steps.at(-1)!];
    delete parent?.[steps.at(-1)!];
    return value === "" || value === null ? undefined : value;
  }

  public set(property: string, value: unknown, path: Path | string): void {
    if (value === undefined) return;
    const earlier = this.setting(property);
    if (!earlier) this.settings.push({ property, value, path: toPath(path) });
    else if (JSON.stringify(earlier.value) !== JSON.stringify(value)) {
      this.refuse(
        path,
        `contradicts ${this.locate(earlier.path)}, and a cluster has one ${property}. Make them agree.`,
      );
    }
  }

  public setting(property: string): Setting | undefined {
    return this.settings.find((it) => it.property === property);
  }

  /** Reports a problem, if there is one. */
  public refuse(path: Path | string, message: string | false): void {
    if (message) this.problems.push({ path: toPath(path), message: message.trim() });
  }
}
