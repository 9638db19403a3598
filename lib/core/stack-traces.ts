/**
 * Keeps cdktf from recording stack traces until the end of the block: `using _ = withoutStackTraces();`.
 *
 * It records one for every reference and nested block that it makes, to quote if that cannot be resolved. For a
 * cluster that is thousands, and a quarter of the time and memory of a synth. Errors keep their own traces.
 */
export function withoutStackTraces(): Disposable {
  const { captureStackTrace } = Error;
  Error.captureStackTrace = (): void => {};
  return {
    [Symbol.dispose](): void {
      Error.captureStackTrace = captureStackTrace;
    },
  };
}
