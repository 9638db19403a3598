import { TerraformStack } from "cdktf";
import { Construct } from "constructs";
import * as fc from "fast-check";
import { NAME_LIMITS, uniqueName } from "../../lib/core/names";
import { testStack } from "../support/synth";

const { app, stack } = testStack();
let stacks = 0;

function nameOf(ids: string[], limit: number, root: Construct = new TerraformStack(app, `s${stacks++}`)) {
  return uniqueName(
    ids.reduce((scope, id) => new Construct(scope, id), root),
    limit,
  );
}

const id = fc.oneof(
  fc.string({ minLength: 1, maxLength: 90, unit: "grapheme" }),
  fc.constantFrom("internal", "Internal-API", "sg", "sg-1", "kube-system", "aws", "9lives", "--", "a"),
);

test("any ids give a name that every service takes", async () => {
  await fc.assert(
    fc.property(
      fc.array(id, { minLength: 1, maxLength: 4 }),
      fc.constantFrom(...Object.values(NAME_LIMITS)),
      (ids, limit) => {
        const name = nameOf(ids, limit);
        expect(name).toMatch(/^[a-z]([a-z0-9]|-(?!-))*[a-z0-9]$/);
        expect(name).not.toMatch(/^(internal|sg|kube)-/);
        expect(name.length).toBeLessThanOrEqual(limit);
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});

test("the same id in two stacks, and ids that differ only past the cut, give different names", () => {
  expect(nameOf(["payments"], 32)).not.toBe(nameOf(["payments"], 32));
  const long = "x".repeat(40);
  expect(nameOf([`${long}1`], 32, stack)).not.toBe(nameOf([`${long}2`], 32, stack));
});

test("a path's name is the one that users have stored", () => {
  expect(nameOf(["Payments API"], 32, stack)).toBe("payments-api-27fe0e25");
});

test("only a reserved prefix is dropped", () => {
  expect(nameOf(["awsome"], 32)).toMatch(/^awsome-/);
  expect(nameOf(["internal-tools"], 32)).toMatch(/^tools-/);
});
