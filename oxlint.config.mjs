/** A folder of lib/ imports only from its own row and those above it. docs/contributing.md says what each is for. */
const ROWS = [
  ["contracts"],
  ["core"],
  ["kubernetes"],
  ["network", "identity", "pki"],
  ["host"],
  ["workloads"],
  ["endpoint"],
  ["control-plane"],
  ["nodes"],
  ["keeper"],
  ["addons", "access", "backups"],
  ["vcluster"],
  ["cluster"],
];
const PROGRAMS = ["shared", "keeper", "etcd-member", "renewals", "sandbox", "cli"];

const outside = (folders) => `^(\\.\\./)+(${folders.join("|")})(/|$)`;
const forbid = (files, ...patterns) => ({
  files,
  rules: { "no-restricted-imports": ["error", { patterns: patterns.map(([regex, message]) => ({ regex, message })) }] },
});

const ROOT_INDEX = ["^@cdktf/provider-[a-z]+$", "Import each resource by its own path: a root index takes seconds."];
const CDKTF = ["^(cdktf|constructs|@cdktf/.*)$", "Programs run without cdktf, and so must their contracts."];
const CONSTRUCTS = [
  outside(
    ROWS.slice(1)
      .flat()
      .map((it) => `lib/${it}`),
  ),
  "Of lib/, programs import only contracts.",
];

const layers = ROWS.map((row, index) =>
  forbid(
    row.map((folder) => `lib/${folder}/**`),
    [outside([...ROWS.slice(index + 1).flat(), "programs"]), "A folder imports only from the rows above it."],
    index === 0 ? CDKTF : ROOT_INDEX,
  ),
);
const programs = PROGRAMS.map((name) => {
  // The command starts the sandbox.
  const allowed = [name, "shared", name === "cli" && "sandbox"];
  const others = outside(PROGRAMS.filter((other) => !allowed.includes(other)));
  return forbid([`programs/${name}/**`], CONSTRUCTS, CDKTF, [others, "Move what two programs use to shared/."]);
});

export default {
  plugins: ["typescript", "unicorn", "oxc", "import"],
  categories: { correctness: "error" },
  rules: { eqeqeq: "error", "prefer-const": "error" },
  overrides: [
    ...layers,
    ...programs,
    {
      files: ["lib/**", "programs/**", "stacks/**"],
      rules: {
        "typescript/explicit-function-return-type": ["error", { allowExpressions: true }],
        "typescript/no-explicit-any": "error",
        "import/no-cycle": ["error", { ignoreTypes: false }],
      },
    },
    {
      files: ["__tests__/**"],
      plugins: ["jest"],
      rules: {
        "jest/no-focused-tests": "error",
        "jest/expect-expect": ["error", { assertFunctionNames: ["expect", "expect*"] }],
        "jest/no-standalone-expect": ["error", { additionalTestBlockFunctions: ["testWithShared"] }],
      },
    },
  ],
};
