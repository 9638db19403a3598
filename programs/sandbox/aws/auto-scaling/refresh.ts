import { randomUUID } from "node:crypto";
import type { Group, Transition } from "./group";
import type { Holds } from "./holds";

/** Replaces each instance that a group has, one at a time, the new before the old. It waits for no warm-up. */
export class Refresh {
  public readonly id = randomUUID();
  public status: "InProgress" | "Successful" | "Failed" | "Cancelling" | "Cancelled" = "InProgress";
  /** The instance whose hook it waits for, or last did. */
  private awaited = "";

  constructor(
    private readonly group: Group,
    private readonly holds: Holds,
  ) {
    this.replaceAll().then(
      (done) => this.end(done ? "Successful" : "Failed"),
      () => this.end("Failed"),
    );
  }

  /** AWS sees the replacement that is under way through first, however long its hooks take. */
  public cancel({ awaitHook }: { readonly awaitHook: boolean }): void {
    this.status = awaitHook ? "Cancelling" : "Cancelled";
  }

  /** Stops waiting for an instance that moto has removed, with its group or for a lower maximum. */
  public async forgetGone(): Promise<void> {
    const hold = this.holds.find(this.awaited);
    if (hold && !(await this.group.instanceIds()).includes(this.awaited)) hold.complete("ABANDON");
  }

  private end(status: Refresh["status"]): void {
    if (this.status === "InProgress") this.status = status;
    if (this.status === "Cancelling") this.status = "Cancelled";
  }

  private async hold(id: string, transition: Transition): Promise<string> {
    if (!(await this.group.instanceIds()).includes(id)) return "ABANDON";
    this.awaited = id;
    return (await this.holds.begin(this.group, id, transition)).released;
  }

  private async replaceAll(): Promise<boolean> {
    for (const old of await this.group.instanceIds()) {
      if (this.status !== "InProgress") return false;
      // One that is held belongs to an earlier step, which will see it through.
      if (this.holds.find(old) || !(await this.group.instanceIds()).includes(old)) continue;
      const fresh = await this.group.launch();
      if (!fresh) return false;
      const admitted = (await this.hold(fresh, "LAUNCHING")) === "CONTINUE";
      const leaving = admitted ? old : fresh;
      await this.hold(leaving, "TERMINATING");
      await this.group.terminate(leaving, true);
      if (!admitted) return false;
    }
    return true;
  }
}
