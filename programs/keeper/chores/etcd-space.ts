/**
 * Keeps etcd from filling up with history. The API server compacts only every five minutes, and not at all once etcd is
 * full, since it first writes a note of it.
 */
import type { ChoreSettings } from "../../../lib/contracts/keeper-settings";
import { EtcdClient } from "../../shared/etcd/client";
import { type MemberStatus, type RunningMember, listMembers, runningMembers } from "../../shared/etcd/members";
import type { Finding } from "../../shared/finding";
import type { Chore } from "../chore";
import { type Alarm, alarmsOf, defragment, disarm, isFull } from "../etcd/space";

/** Shares of the quota. */
const COMPACT_FROM = 0.4;
const DEFRAGMENT_FROM = 0.7;
const WARN_FROM = 0.8;
const DISARM_BELOW = 0.95;
/** Either costs clients something, so it is done only if it can win this much. */
const WORTHWHILE = 0.1;

export const etcdSpace: Chore<ChoreSettings["etcdSpace"]> = (settings, { log, report }) => {
  /** The least that was in use since the last compaction. Above it is new data, or history. */
  let floor = 0;
  let compacted: number | undefined;

  return async () => {
    const etcd = await EtcdClient.of(settings);
    const look = async (): Promise<RunningMember[]> =>
      (await runningMembers(etcd, await listMembers(etcd))).filter(({ isLearner }) => !isLearner);
    let members = await look();
    if (members.length === 0) throw new Error("no member of etcd gives its status");
    // A deploy that raises the quota restarts etcd before the keeper.
    const quota = Math.min(...members.map(({ status }) => Number(status.dbSizeQuota ?? settings.quotaBytes)));
    const largest = (size: keyof MemberStatus): number => Math.max(...members.map((it) => Number(it.status[size])));
    let alarms = await alarmsOf(etcd);
    const full = alarms.some(isFull);

    const revision = await etcd.revision();
    const used = largest("dbSizeInUse");
    floor = Math.min(floor, used);
    const hasGrown = used > COMPACT_FROM * quota && used - floor > WORTHWHILE * quota;
    if (revision !== compacted && (full || hasGrown)) {
      await etcd.compact(revision);
      compacted = revision;
      members = await look();
      floor = largest("dbSizeInUse");
      log(`compacted: ${mebibytes(used)} in use became ${mebibytes(floor)}`);
    }

    const bloated = members.filter(({ status: { dbSize, dbSizeInUse } }) => {
      const [size, free] = [Number(dbSize), Number(dbSize) - Number(dbSizeInUse)];
      return size > DEFRAGMENT_FROM * quota && free > (full ? 1 - DISARM_BELOW : WORTHWHILE) * quota;
    });
    if (bloated.length > 0) {
      await defragment(bloated);
      members = await look();
      log(`defragmented ${bloated.map(({ name }) => name).join(", ")}`);
    }
    if (full && largest("dbSize") < DISARM_BELOW * quota) {
      await disarm(etcd, alarms.filter(isFull));
      alarms = await alarmsOf(etcd);
      log("cleared the alarm NOSPACE");
    }
    report([judge(largest("dbSizeInUse"), largest("dbSize"), quota, alarms)]);
    return 5;
  };
};

function judge(used: number, file: number, quota: number, alarms: readonly Alarm[]): Finding {
  const grow = "Delete objects, or raise storageGiB and deploy";
  const problem = [
    alarms.some(({ alarm }) => alarm === "CORRUPT") && "its members' data differs (alarm CORRUPT). Restore a backup",
    alarms.some(isFull) && `it is full of live data, and takes no writes (alarm NOSPACE). ${grow}`,
    used > WARN_FROM * quota && `it is nearly full. ${grow}`,
  ].find(Boolean);
  return {
    subject: "etcd space",
    state: problem ? "problem" : "ok",
    summary: `${mebibytes(used)} of ${mebibytes(quota)} in use${problem ? `; ${problem}` : ""}`,
    gauges: { etcd_used_bytes: used, etcd_file_bytes: file, etcd_quota_bytes: quota, etcd_alarms: alarms.length },
  };
}

function mebibytes(bytes: number): string {
  return `${Math.round(bytes / 2 ** 20)} MiB`;
}
