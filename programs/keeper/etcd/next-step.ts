/** Decides the one change that brings etcd closer to the members that it should have. It changes nothing itself. */
import { type EtcdMember, NO_DATA } from "../../../lib/contracts/etcd";
import { type ListedMember, type RunningMember, isLeader } from "../../shared/etcd/members";
import { type HostPod, lastFailure } from "../../shared/host-pods";

/** A volume that has not attached in this time is taken to be gone. */
const STUCK_MS = 10 * 60_000;
const CRASHES = 3;

/** One place in the StatefulSet, and what etcd and the host each have in it. */
export interface Seat extends EtcdMember {
  readonly listed?: ListedMember;
  readonly running?: RunningMember;
  readonly pod?: HostPod;
}

export interface Step {
  readonly action: "add" | "promote" | "remove" | "lead" | "wipe" | "wait";
  readonly seat: Seat;
}

/** etcd must have a quorum, so that no seat holds the only copy of anything. Gives nothing once all is as it should be. */
export function nextStep(seats: readonly Seat[], count: number): Step | undefined {
  const wanted = seats.slice(0, count);
  const lost = wanted.find((seat) => seat.listed && !seat.running && isLost(seat));
  if (lost) return { action: "remove", seat: lost };
  // etcd takes one learner at a time.
  const learner = wanted.find(({ listed }) => listed?.isLearner);
  if (learner) return { action: learner.running ? "promote" : "wait", seat: learner };
  const vacant = wanted.filter(({ listed }) => !listed);
  const empty = vacant.find(({ pod }) => pod && hasNoData(pod));
  if (empty) return { action: "add", seat: empty };
  const stale = vacant.find(({ pod }) => pod && (pod.status.phase === "Running" || isStuck(pod)));
  if (stale) return { action: "wipe", seat: stale };
  if (vacant[0]) return { action: "wait", seat: vacant[0] };

  const leaving = seats.slice(count).findLast(({ listed }) => listed);
  if (!leaving) return undefined;
  const absent = wanted.find(({ running }) => !running);
  if (absent) return { action: "wait", seat: absent };
  return { action: leaving.running && isLeader(leaving.running) ? "lead" : "remove", seat: leaving };
}

export function hasNoData({ status }: HostPod): boolean {
  return status.initContainerStatuses?.some((it) => lastFailure(it)?.message?.includes(NO_DATA)) ?? false;
}

function isLost({ listed, pod }: Seat): boolean {
  if (!pod) return false;
  // One that has yet to start has no data either.
  if (hasNoData(pod)) return listed?.name !== undefined;
  const crashes = pod.status.containerStatuses?.some((it) => {
    const failure = lastFailure(it);
    // A member that was killed, for its memory or by a probe, may have sound data.
    return it.restartCount >= CRASHES && it.state.waiting && failure && failure.exitCode < 128;
  });
  return crashes || isStuck(pod);
}

function isStuck({ metadata, spec, status }: HostPod): boolean {
  const hasStarted = status.initContainerStatuses?.some(({ state, restartCount }) => !state.waiting || restartCount);
  return spec.nodeName !== undefined && !hasStarted && Date.now() - Date.parse(metadata.creationTimestamp) > STUCK_MS;
}
