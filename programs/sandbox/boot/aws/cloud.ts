import { credentialsFor, DEFAULT_ACCOUNT, DEFAULT_REGION } from "../../aws/accounts";
import { accountOf } from "../../aws/calls";
import type { AwsRequest, Handler } from "../../aws/handler";

/** One region of one account. */
export interface Scope {
  readonly account: string;
  readonly region: string;
}

/** One call of a Query or JSON API. */
export interface RecordedCall extends Pick<AwsRequest, "service" | "action" | "region"> {
  readonly params: Readonly<Record<string, string>>;
}

/** The service whose answers may change when a service is written to. */
const AFFECTED: Readonly<Record<string, string>> = {
  ec2: "ec2",
  autoscaling: "ec2",
  elasticloadbalancing: "elasticloadbalancing",
  route53: "route53",
};

/** Reads the emulator, which is slow: an answer is kept until some call may have changed it, and nothing polls. */
export class Cloud {
  public endpoint = "";
  public onChange = (): void => undefined;
  /** The calls that were made with each role's credentials from the Pod Identity agent or the metadata service. */
  public readonly calls = new Map<string, RecordedCall[]>();
  /** The role that each of those access keys belongs to. */
  public readonly roles = new Map<string, string>();
  private readonly known = new Map<string, Scope>();
  private readonly answers = new Map<string, Map<string, Promise<unknown>>>();
  private readonly clients = new Map<unknown, Map<string, unknown>>();

  /** Every scope in which something has been made. */
  public get scopes(): readonly Scope[] {
    return [...this.known.values()];
  }

  public readonly observer: Handler = async (request, next) => {
    this.record(request);
    const response = await next(request);
    const service = AFFECTED[request.service];
    if (!service || request.method === "GET" || /^(Describe|Get|List)/.test(request.action)) return response;
    const scope = { account: await accountOf(request, next), region: request.region };
    this.known.set(key(scope), scope);
    this.answers.delete(service);
    this.onChange();
    return response;
  };

  public client<T>(
    Client: new (config: object) => T,
    scope: Scope = { account: DEFAULT_ACCOUNT, region: DEFAULT_REGION },
  ): T {
    const clients = this.clients.get(Client) ?? new Map<string, unknown>();
    this.clients.set(Client, clients);
    const config = { endpoint: this.endpoint, region: scope.region, credentials: credentialsFor(scope.account) };
    // The SDK would also read the user's own profile.
    const isolated = { profile: "virtual-clusters-sandbox", defaultsMode: "standard" };
    if (!clients.has(key(scope))) clients.set(key(scope), new Client({ ...config, ...isolated }));
    return clients.get(key(scope)) as T;
  }

  /** What `read` gave for this scope, unless the service has been written to since. */
  public remember<T>(service: string, scope: Scope, read: (cloud: Cloud, scope: Scope) => Promise<T>): Promise<T> {
    const answers = this.answers.get(service) ?? new Map<string, Promise<unknown>>();
    this.answers.set(service, answers);
    const name = `${read.name} ${key(scope)}`;
    const answer = answers.get(name) ?? read(this, scope);
    answers.set(name, answer);
    answer.catch(() => answers.delete(name));
    return answer as Promise<T>;
  }

  /** The same for a list, from every scope. */
  public async everywhere<T>(service: string, read: (cloud: Cloud, scope: Scope) => Promise<T[]>): Promise<T[]> {
    return (await Promise.all(this.scopes.map((scope) => this.remember(service, scope, read)))).flat();
  }

  private record({ accessKeyId, service, action, region, params }: AwsRequest): void {
    const role = this.roles.get(accessKeyId);
    if (!role) return;
    const calls = this.calls.get(role) ?? [];
    this.calls.set(role, calls);
    calls.push({ service, action, region, params: Object.fromEntries(params) });
  }
}

function key({ account, region }: Scope): string {
  return `${account}/${region}`;
}
