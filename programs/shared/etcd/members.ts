import { type EtcdClient, PROBE_MS } from "./client";

/** A member as etcd lists it. */
export interface ListedMember {
  readonly ID: string;
  /** It has none until it has started for the first time. */
  readonly name?: string;
  readonly peerURLs: readonly string[];
  readonly clientURLs?: readonly string[];
  readonly isLearner?: boolean;
}

/** What a member says of itself. Numbers are text. */
export interface MemberStatus {
  readonly header: { readonly member_id: string; readonly revision: string };
  readonly leader?: string;
  /** The size of its file, which is what the quota limits. */
  readonly dbSize: string;
  readonly dbSizeInUse: string;
  /** From etcd 3.6. */
  readonly dbSizeQuota?: string;
}

export interface RunningMember extends ListedMember {
  readonly client: EtcdClient;
  readonly status: MemberStatus;
}

export async function listMembers(etcd: EtcdClient): Promise<readonly ListedMember[]> {
  const reply = await etcd.call<{ members: ListedMember[] }>("cluster/member/list", { linearizable: true }, PROBE_MS);
  return reply.members;
}

/** Those of the members that answer and know a leader. */
export async function runningMembers(etcd: EtcdClient, members: readonly ListedMember[]): Promise<RunningMember[]> {
  const answers = members.map(async (member): Promise<RunningMember[]> => {
    const [url] = member.clientURLs ?? [];
    if (url === undefined) return [];
    const client = etcd.at(url);
    const status = await client.call<MemberStatus>("maintenance/status", {}, PROBE_MS).catch(() => undefined);
    return status?.leader && status.header.member_id === member.ID ? [{ ...member, client, status }] : [];
  });
  return (await Promise.all(answers)).flat();
}

export function isLeader({ ID, status }: RunningMember): boolean {
  return status.leader === ID;
}
