import { Token } from "cdktf";

/** The problem with a list whose items are gone through at synth, if the whole of it is one token. */
export function unknownLengthProblem(name: string, list: readonly unknown[] | undefined): string | false {
  return (
    Token.isUnresolved(list) && `${name} must have a length known at synth. Give an array; its items may be variables.`
  );
}
