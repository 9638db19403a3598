/** Giving back the space that etcd's history took. */
import type { EtcdClient } from "../../shared/etcd/client";
import { type RunningMember, isLeader } from "../../shared/etcd/members";

const DEFRAGMENT_MS = 10 * 60_000;

export interface Alarm {
  readonly memberID: string;
  readonly alarm: "NOSPACE" | "CORRUPT";
}

export async function alarmsOf(etcd: EtcdClient): Promise<readonly Alarm[]> {
  return (await etcd.call<{ alarms?: Alarm[] }>("maintenance/alarm", { action: "GET" })).alarms ?? [];
}

export function isFull({ alarm }: Alarm): boolean {
  return alarm === "NOSPACE";
}

/** A member answers nothing meanwhile. So they take turns, and the leader goes last. Learners refuse. */
export async function defragment(members: readonly RunningMember[]): Promise<void> {
  const voters = members.filter(({ isLearner }) => !isLearner);
  for (const { client } of voters.toSorted((a, b) => Number(isLeader(a)) - Number(isLeader(b)))) {
    await client.call("maintenance/defragment", {}, DEFRAGMENT_MS);
  }
}

export async function disarm(etcd: EtcdClient, alarms: readonly Alarm[]): Promise<void> {
  for (const alarm of alarms) await etcd.call("maintenance/alarm", { action: "DEACTIVATE", ...alarm });
}
