import { randomUUID } from "node:crypto";
import type { Group } from "./group";
import type { Holds } from "./holds";

/** Replaces each instance that a group has, one at a time, the new before the old. It waits for no warm-up. */
export class Refresh {
  public readonly id = randomUUID();
  public status: "InProgress" | "Successful" | "Failed" | "Cancelled" = "InProgress";

  constructor(
    private readonly group: Group,
    private readonly holds: Holds,
  ) {
    this.replaceAll().then(
      (done) => this.end(done ? "Successful" : "Failed"),
      () => this.end("Failed"),
    );
  }

  public end(status: Refresh["status"]): void {
    if (this.status === "InProgress") this.status = status;
  }

  private async replaceAll(): Promise<boolean> {
    for (const old of await this.group.instanceIds()) {
      if (this.status !== "InProgress") return false;
      // One that is held belongs to an earlier step, which will see it through.
      if (this.holds.find(old) || !(await this.group.instanceIds()).includes(old)) continue;
      const fresh = await this.group.launch();
      if (!fresh) return false;
      const admitted = (await (await this.holds.begin(this.group, fresh, "LAUNCHING")).released) === "CONTINUE";
      const leaving = admitted ? old : fresh;
      await (
        await this.holds.begin(this.group, leaving, "TERMINATING")
      ).released;
      await this.group.terminate(leaving, true);
      if (!admitted) return false;
    }
    return true;
  }
}
