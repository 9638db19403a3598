import type { Group, Transition } from "./group";

const STATES = { LAUNCHING: "Pending:Wait", TERMINATING: "Terminating:Wait" };

interface Hold {
  readonly hook: string;
  readonly state: string;
  readonly timer: NodeJS.Timeout;
  readonly complete: (result: string) => void;
}

/** The instances that lifecycle hooks are holding. */
export class Holds {
  private readonly held = new Map<string, Hold>();

  /** Holds an instance if its group has a hook for that. Gives the result, once `released`. */
  public async begin(group: Group, id: string, transition: Transition): Promise<{ released: Promise<string> }> {
    const hook = await group.hook(transition);
    if (!hook) return { released: Promise.resolve("CONTINUE") };
    const released = new Promise<string>((resolve) => {
      const complete = (result: string): void => {
        clearTimeout(timer);
        this.held.delete(id);
        resolve(result);
      };
      const timer = setTimeout(complete, hook.timeoutSeconds * 1000, hook.defaultResult).unref();
      this.held.set(id, { hook: hook.name, state: STATES[transition], timer, complete });
    });
    return { released };
  }

  public find(id: string, hook?: string): Hold | undefined {
    const hold = this.held.get(id);
    return hold?.hook === (hook ?? hold?.hook) ? hold : undefined;
  }

  /** Writes the held instances' states into one of moto's descriptions. */
  public mark(xml: string): string {
    // The members of a list of instances have no list in them.
    return xml.replace(/<member>(?:(?!<\/?member>).)*<\/member>/gs, (member) => {
      const state = this.find(/<InstanceId>([^<]+)/.exec(member)?.[1] ?? "")?.state;
      return state ? member.replace(/(?<=<LifecycleState>)[^<]*/, state) : member;
    });
  }
}
