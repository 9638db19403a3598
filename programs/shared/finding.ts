/** One line of the report. Fields beyond these are for `--json`. */
export interface Finding {
  readonly subject: string;
  readonly state: "ok" | "problem" | "unknown";
  readonly summary: string;
  /** Figures for Prometheus, by the end of their metric's name. */
  readonly gauges?: Readonly<Record<string, number>>;
  readonly [detail: string]: unknown;
}

/** How far a time is from now, such as "5 hours". */
export function distance(time: string | Date): string {
  const seconds = Math.abs(new Date(time).getTime() - Date.now()) / 1000;
  const units = { days: 86400, hours: 3600, minutes: 60 };
  const [unit, size] = Object.entries(units).find(([, length]) => seconds >= 2 * length) ?? ["seconds", 1];
  return `${Math.round(seconds / size)} ${unit}`;
}

/** Something that ends. It is a problem once less than `marginMs` is left, by when it should have been renewed. */
export function expiry(subject: string, end: string, marginMs: number): Finding {
  const expiresAt = new Date(end).toISOString();
  const left = Date.parse(expiresAt) - Date.now();
  const summary =
    left > 0 ? `ends in ${distance(end)}, at ${expiresAt}` : `ended ${distance(end)} ago, at ${expiresAt}`;
  return { subject, state: left > marginMs ? "ok" : "problem", summary, expiresAt };
}

/** A finding that is a problem if any is given. */
export function finding(subject: string, problems: readonly (string | false | undefined)[], ifNone: string): Finding {
  const found = problems.filter(Boolean);
  return { subject, state: found.length > 0 ? "problem" : "ok", summary: found.join("; ") || ifNone };
}
