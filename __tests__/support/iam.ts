/** Asks what AWS would answer, given policies as they were deployed. The emulator enforces none. */
import {
  GetPolicyCommand,
  GetPolicyVersionCommand,
  GetRoleCommand,
  GetRolePolicyCommand,
  IAMClient,
  ListAttachedRolePoliciesCommand,
  ListRolePoliciesCommand,
} from "@aws-sdk/client-iam";
import type { TestSandbox } from "./sandbox";

export interface Call {
  action: string;
  /** An ARN, or `*` for an action that takes none. */
  resource: string;
  /** The request's condition keys, such as `aws:ResourceTag/team`. */
  context?: Record<string, string | string[]>;
  /** The resource's own policy, parsed or not: a bucket's, a secret's, a key's, or a role's trust. */
  resourcePolicy?: object | string;
  /** @default - the one in the ARN, or else the caller's */
  resourceAccount?: string;
  /** Evaluates the call as given, where the simulator's table of resource types has a gap. Not with `resourcePolicy`. */
  unchecked?: boolean;
}

export interface Statement {
  Effect: "Allow" | "Deny";
  Action: string[];
  Resource: string[];
  Condition?: Record<string, Record<string, string | string[]>>;
}

const parsed = (policy: object | string) => (typeof policy === "string" ? JSON.parse(policy) : policy);
const accountOf = (arn: string) => arn.split(":")[4];

/** A caller: a role's or user's ARN, or a service's or identity provider's name, with its identity policies. */
export class Principal {
  readonly policies: any[];

  constructor(
    readonly arn: string,
    policies: (object | string)[] = [],
  ) {
    this.policies = policies.map(parsed);
  }

  /** Someone whose own account lets them do anything, so that only a resource's policy stands in their way. */
  static administrator(account: string, roleName = "administrator") {
    const everything = { Version: "2012-10-17", Statement: [{ Effect: "Allow", Action: "*", Resource: "*" }] };
    return new Principal(`arn:aws:iam::${account}:role/${roleName}`, [everything]);
  }

  get statements(): Statement[] {
    return this.policies
      .flatMap((policy) => policy.Statement)
      .map((it) => ({ ...it, Action: [it.Action].flat(), Resource: [it.Resource].flat() }));
  }

  /** Fails, rather than answering no, for an invalid policy, an unknown action or an ARN that the action cannot take. */
  async may({ action, resource, context, resourcePolicy, resourceAccount, unchecked }: Call): Promise<boolean> {
    const { runSimulation, runUnsafeSimulation } = require("@cloud-copilot/iam-simulate");
    const account = accountOf(this.arn);
    const caller = /:(role|user)\//.test(this.arn) && { "aws:PrincipalArn": this.arn, "aws:PrincipalAccount": account };
    const simulation = {
      request: {
        principal: this.arn,
        action,
        resource: { resource, accountId: resourceAccount ?? (accountOf(resource) || account) },
        contextVariables: { ...caller, ...context },
      },
      identityPolicies: this.policies.map((policy, index) => ({ name: `policy-${index}`, policy })),
      resourcePolicy: resourcePolicy && parsed(resourcePolicy),
      serviceControlPolicies: [],
      resourceControlPolicies: [],
    };
    if (unchecked) return runUnsafeSimulation(simulation, {}) === "Allowed";
    const result = await runSimulation(simulation, {});
    if (result.resultType === "error") throw new Error(`${action} on ${resource}: ${JSON.stringify(result.errors)}`);
    return result.overallResult === "Allowed";
  }

  /** Those of the calls that are allowed, in words: `expect(await role.allowed(forbidden)).toEqual([])`. */
  allowed(calls: Call[]) {
    return this.answered(true, calls);
  }

  /** Those of the calls that are denied, in words: `expect(await role.denied(needed)).toEqual([])`. */
  denied(calls: Call[]) {
    return this.answered(false, calls);
  }

  private async answered(answer: boolean, calls: Call[]) {
    const answers = await Promise.all(calls.map((call) => this.may(call)));
    return calls.filter((_, index) => answers[index] === answer).map((it) => `${it.action} on ${it.resource}`);
  }
}

/** A role as the emulator holds it, given by name or ARN, with its inline and attached policies and its trust. */
export async function deployedRole(sandbox: TestSandbox, role: string, account: string | undefined = accountOf(role)) {
  const iam = sandbox.client(IAMClient, { account });
  const RoleName = role.split("/").at(-1);
  const { Role } = await iam.send(new GetRoleCommand({ RoleName }));
  const { PolicyNames = [] } = await iam.send(new ListRolePoliciesCommand({ RoleName }));
  const { AttachedPolicies = [] } = await iam.send(new ListAttachedRolePoliciesCommand({ RoleName }));
  const documents = await Promise.all([
    ...PolicyNames.map(async (PolicyName) => {
      return (await iam.send(new GetRolePolicyCommand({ RoleName, PolicyName }))).PolicyDocument;
    }),
    ...AttachedPolicies.map(async ({ PolicyArn }) => {
      const VersionId = (await iam.send(new GetPolicyCommand({ PolicyArn }))).Policy!.DefaultVersionId;
      return (await iam.send(new GetPolicyVersionCommand({ PolicyArn, VersionId }))).PolicyVersion!.Document;
    }),
  ]);
  const [trust, ...policies] = [Role!.AssumeRolePolicyDocument, ...documents].map(decode);
  return Object.assign(new Principal(Role!.Arn!, policies), { trust });
}

/** IAM answers with URL-encoded JSON, and the emulator sometimes with plain. */
function decode(document = "") {
  return JSON.parse(document.startsWith("%") ? decodeURIComponent(document) : document);
}

const tagKeys = (prefix: string, tags: Record<string, string>) =>
  Object.fromEntries(Object.entries(tags).map(([key, value]) => [`${prefix}/${key}`, value]));

/** The context of a call on a resource that has these tags. Name the service if policies use its own key for them. */
export function resourceTags(tags: Record<string, string>, service = "aws") {
  return { ...tagKeys("aws:ResourceTag", tags), ...tagKeys(`${service}:ResourceTag`, tags) };
}

/** The context of a call that sets these tags. */
export function requestTags(tags: Record<string, string>) {
  return { ...tagKeys("aws:RequestTag", tags), "aws:TagKeys": Object.keys(tags) };
}
