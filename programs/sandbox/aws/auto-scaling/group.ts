import { element, query } from "../calls";
import type { AwsRequest, Next } from "../handler";

export type Transition = "LAUNCHING" | "TERMINATING";

export interface Hook {
  readonly name: string;
  readonly timeoutSeconds: number;
  readonly defaultResult: string;
}

/** One Auto Scaling group as moto has it, for the caller of a request. */
export class Group {
  constructor(
    public readonly name: string,
    private readonly caller: AwsRequest,
    private readonly next: Next,
  ) {}

  public async instanceIds(): Promise<string[]> {
    return [...(await this.describe()).matchAll(/<InstanceId>([^<]+)/g)].map(([, id = ""]) => id);
  }

  /** Launches one more instance, and gives its id. */
  public async launch(): Promise<string | undefined> {
    const before = await this.instanceIds();
    await this.call("SetDesiredCapacity", { DesiredCapacity: String(before.length + 1) });
    return (await this.instanceIds()).find((id) => !before.includes(id));
  }

  public async terminate(InstanceId: string, decrement: boolean): Promise<void> {
    if (!(await this.instanceIds()).includes(InstanceId)) return;
    const values = { InstanceId, ShouldDecrementDesiredCapacity: String(decrement) };
    await this.call("TerminateInstanceInAutoScalingGroup", values);
  }

  public async hook(transition: Transition): Promise<Hook | undefined> {
    const hooks = (await this.call("DescribeLifecycleHooks")).split("<member>");
    const xml = hooks.find((hook) => element(hook, "LifecycleTransition").endsWith(transition));
    if (xml === undefined) return undefined;
    return {
      name: element(xml, "LifecycleHookName"),
      timeoutSeconds: Number(element(xml, "HeartbeatTimeout")),
      defaultResult: element(xml, "DefaultResult"),
    };
  }

  private describe(): Promise<string> {
    return this.call("DescribeAutoScalingGroups", { "AutoScalingGroupNames.member.1": this.name });
  }

  private call(action: string, values: Record<string, string> = {}): Promise<string> {
    return query(this.next, this.caller, "autoscaling", action, { AutoScalingGroupName: this.name, ...values });
  }
}
