/** The keeper's next change to etcd's members. __tests__/slow/etcd.test.ts has it make them. */
import { nextStep } from "../../programs/keeper/etcd/next-step";

const pod = (status: object, minutes = 0) => ({
  metadata: { creationTimestamp: new Date(Date.now() - minutes * 60_000).toISOString() },
  spec: { nodeName: "a" },
  status,
});
const failing = (exitCode: number, message = "") => [
  { ready: false, restartCount: 3, state: { waiting: {} }, lastState: { terminated: { exitCode, message } } },
];
const crashing = (exitCode: number) =>
  pod({ phase: "Running", initContainerStatuses: [{ state: {} }], containerStatuses: failing(exitCode) });
const empty = pod({ phase: "Pending", initContainerStatuses: failing(1, "etcd-1 has no data") });
const running = (leader: string) => ({ status: { leader, header: { member_id: "own" } }, ID: "own" });
const voter = { name: "named" };

const SEATS = {
  leader: { listed: voter, running: running("own") },
  follower: { listed: voter, running: running("other") },
  learner: { listed: { isLearner: true }, running: running("other") },
  "learner to be": { listed: { isLearner: true }, pod: empty },
  unreachable: { listed: voter, pod: pod({ phase: "Running", initContainerStatuses: [{ state: {} }] }, 60) },
  emptied: { listed: voter, pod: empty },
  damaged: { listed: voter, pod: crashing(2) },
  killed: { listed: voter, pod: crashing(137) },
  unattached: { listed: voter, pod: pod({ phase: "Pending" }, 11) },
  new: { pod: empty },
  removed: { pod: crashing(1) },
  none: {},
};

test.each<[(keyof typeof SEATS)[], number, string | undefined]>([
  [["leader", "none", "none"], 1, undefined],
  [["leader", "new", "new"], 3, "add 1"],
  [["leader", "learner to be", "new"], 3, "wait 1"],
  [["leader", "learner", "new"], 3, "promote 1"],
  [["leader", "emptied", "follower"], 3, "remove 1"],
  [["leader", "damaged", "follower"], 3, "remove 1"],
  [["leader", "unattached", "follower"], 3, "remove 1"],
  [["leader", "removed", "follower"], 3, "wipe 1"],
  [["leader", "killed", "follower"], 3, undefined],
  [["leader", "unreachable", "follower"], 3, undefined],
  [["leader", "follower", "follower"], 1, "remove 2"],
  [["follower", "leader", "none"], 1, "lead 1"],
  [["unreachable", "leader", "follower"], 1, "wait 0"],
  [["emptied", "leader", "follower"], 1, "remove 0"],
])("%j, of which %d are wanted: %s", (kinds, count, expected) => {
  const step = nextStep(
    kinds.map((kind, index): any => ({ name: `${index}`, ...SEATS[kind] })),
    count,
  );
  expect(step && `${step.action} ${step.seat.name}`).toBe(expected);
});
