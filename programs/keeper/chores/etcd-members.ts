/**
 * Gives etcd the members that it should have, and replaces one that has lost its data. Members join as learners, and
 * leave before their pods do. It keeps no record: each step follows from what etcd and the host say.
 */
import { setTimeout as sleep } from "node:timers/promises";
import type { ChoreSettings } from "../../../lib/contracts/keeper-settings";
import { EtcdClient } from "../../shared/etcd/client";
import { isLeader, listMembers, runningMembers } from "../../shared/etcd/members";
import { messageOf } from "../../shared/failures";
import type { Finding } from "../../shared/finding";
import type { Chore } from "../chore";
import { type Seat, type Step, hasNoData, nextStep } from "../etcd/next-step";
import { EtcdStatefulSet } from "../etcd/stateful-set";
import { troubleOf } from "../../shared/host-pods";

/** A fault that a new volume does not cure must not use up volumes, which a StorageClass may retain. */
const WIPE_INTERVAL_MS = 3_600_000;

export const etcdMembers: Chore<ChoreSettings["etcdMembers"]> = (settings, { host, clusterName, log, report }) => {
  const { members, count, storageGiB } = settings;
  const set = new EtcdStatefulSet(host, clusterName);
  const wipedAt = new Map<string, number>();
  let lastNews = "";

  async function take(etcd: EtcdClient, { action, seat }: Step, first: Seat): Promise<string> {
    const { name, listed } = seat;
    switch (action) {
      case "add":
        await etcd.call("cluster/member/add", { peerURLs: [seat.peerUrl], isLearner: true });
        // The kubelet could wait minutes before its next try.
        await set.restart(name);
        return `${name} joins as a learner`;
      case "promote":
        await etcd.call("cluster/member/promote", { ID: listed?.ID });
        return `${name} votes`;
      case "remove":
        await etcd.call("cluster/member/remove", { ID: listed?.ID });
        return `${name} has left`;
      case "lead":
        await seat.running?.client.call("maintenance/transfer-leadership", { targetID: first.listed?.ID });
        return `${first.name} leads`;
      case "wipe":
        if (Date.now() - (wipedAt.get(name) ?? 0) < WIPE_INTERVAL_MS) return `${name} fails on a new volume too`;
        await set.deleteVolume(name);
        await set.restart(name);
        wipedAt.set(name, Date.now());
        return `${name} gets a new volume`;
      case "wait":
        return `waiting for ${name}`;
    }
  }

  /** Gives whether there is nothing more to do. */
  async function advance(): Promise<boolean> {
    const replicas = await set.replicas();
    if (replicas < count) await set.scale(count);
    const pods = await set.pods();
    const withPods = members.map((it) => ({ ...it, pod: pods.find(({ metadata }) => metadata.name === it.name) }));
    const present = { ...settings, members: members.slice(0, Math.max(replicas, count)) };
    const etcd = await EtcdClient.of(present).catch(() => undefined);
    if (!etcd) {
      report(withPods.slice(0, count).map((seat) => withoutQuorum(seat, clusterName)));
      return false;
    }
    await set.recordData();
    const listed = await listMembers(etcd);
    const running = await runningMembers(etcd, listed);
    const seats = withPods.map((seat): Seat => {
      const isIt = ({ peerURLs }: { peerURLs: readonly string[] }): boolean => peerURLs.includes(seat.peerUrl);
      return { ...seat, listed: listed.find(isIt), running: running.find(isIt) };
    });
    report(seats.slice(0, count).map(judge));

    const step = nextStep(seats, count);
    if (step) {
      // etcd refuses a change while a learner lags, and for some seconds after a member has connected.
      const news = await take(etcd, step, seats[0]!).catch(messageOf);
      if (news !== lastNews) log((lastNews = news));
      return false;
    }
    if (replicas > count) {
      for (const { name } of members.slice(count)) await set.deleteVolume(name);
      await set.scale(count);
    }
    for (const { name } of members.slice(0, count)) await set.growVolume(name, storageGiB);
    return true;
  }

  return async () => {
    while (!(await advance())) await sleep(2000);
    return 10;
  };
};

function judge({ name: subject, listed, running, pod }: Seat): Finding {
  if (running && !running.isLearner) return { subject, state: "ok", summary: isLeader(running) ? "leads" : "follows" };
  const isJoining = !listed || listed.isLearner || (pod && hasNoData(pod));
  const doing = isJoining ? "is joining, and does not vote yet" : "does not answer";
  return {
    subject,
    state: "problem",
    summary: [doing, pod ? troubleOf(pod) : "it has no pod"].filter(Boolean).join("; "),
  };
}

function withoutQuorum({ name: subject, pod }: Seat, clusterName: string): Finding {
  const cause = pod ? (troubleOf(pod) ?? "it cannot be reached, or cannot reach the others") : "it has no pod";
  const fix = `If its data is gone, run: virtual-clusters restore ${clusterName} --from <backup> --yes`;
  return { subject, state: "problem", summary: `etcd has no quorum; ${cause.replace(/\.$/, "")}. ${fix}` };
}
