import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type EtcdHistory, type EtcdMember, type MemberSettings, NO_DATA } from "../../lib/contracts/etcd";
import { EtcdClient } from "../shared/etcd/client";
import { listMembers } from "../shared/etcd/members";
import { firstRevision, firstRevisionBelow, startAtRevision } from "./first-revision";

/** How a member starts. etcd ignores all of it once it has a log. */
interface Start {
  readonly state: "new" | "existing";
  readonly peers: readonly EtcdMember[];
  /** 0 for etcd's own start. */
  readonly revision: number;
}

/** Writes a member's configuration, or fails if the member may not start. Says what it decided. */
export async function prepare(name: string, settings: MemberSettings): Promise<string> {
  const { dataFolder, historyFolder } = settings;
  const own = settings.members.find((member) => member.name === name);
  if (!own) throw new Error(`etcd has at most ${settings.members.length} members, and ${name} is none of them.`);
  const history: EtcdHistory = {
    hasData: read(historyFolder, "hasData"),
    generation: read(historyFolder, "generation"),
  };
  enterGeneration(dataFolder, history);

  const hasData = existsSync(join(dataFolder, "member", "wal"));
  const start: Start = hasData
    ? { state: "existing", peers: [own], revision: 0 }
    : await firstStart(own, settings, history);
  if (!hasData) rmSync(join(dataFolder, "member"), { recursive: true, force: true });
  if (start.revision > 0) startAtRevision(dataFolder, start.revision);
  const config = {
    ...settings.config,
    name,
    "data-dir": dataFolder,
    "advertise-client-urls": own.clientUrl,
    "initial-advertise-peer-urls": own.peerUrl,
    "initial-cluster": start.peers.map((peer) => `${peer.name}=${peer.peerUrl}`).join(),
    "initial-cluster-state": start.state,
    // A member of an earlier generation is then a stranger to this one.
    "initial-cluster-token": history.generation ?? "first",
  };
  writeFileSync(settings.configFile, JSON.stringify(config), { flush: true });
  return `${name} ${hasData ? "has its data" : start.state === "new" ? "starts a new etcd" : "joins the others"}.`;
}

async function firstStart(own: EtcdMember, settings: MemberSettings, history: EtcdHistory): Promise<Start> {
  const others = settings.members.filter((member) => member !== own);
  const etcd = await EtcdClient.of({ ...settings, members: others }).catch(() => undefined);
  if (etcd) {
    const listed = await listMembers(etcd);
    const entryOf = ({ peerUrl }: EtcdMember): { name?: string } | undefined =>
      listed.find(({ peerURLs }) => peerURLs.includes(peerUrl));
    const entry = entryOf(own);
    // A member that has voted before must not come back without its log.
    if (!entry || entry.name) throw new Error(`${own.name} ${NO_DATA}, and waits for the keeper to let it in.`);
    const revision = firstRevisionBelow(await etcd.revision());
    return { state: "existing", peers: settings.members.filter(entryOf), revision };
  }
  if (own !== settings.members[0] || history.hasData === "true") {
    throw new Error(`${own.name} ${NO_DATA}, and no other member has a quorum. It will not start an empty cluster.`);
  }
  const isRestore = settings.startsFromBackup || history.generation !== undefined;
  return { state: "new", peers: [own], revision: isRestore ? firstRevision(new Date()) : 0 };
}

/** What a restore has replaced is kept beside the data, until the next one. */
function enterGeneration(dataFolder: string, { generation }: EtcdHistory): void {
  const isNew = generation !== undefined && generation !== read(dataFolder, "generation");
  if (isNew && existsSync(join(dataFolder, "member"))) {
    rmSync(`${dataFolder}.before-restore`, { recursive: true, force: true });
    renameSync(dataFolder, `${dataFolder}.before-restore`);
  }
  mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
  if (isNew) writeFileSync(join(dataFolder, "generation"), generation, { flush: true });
}

function read(folder: string, file: keyof EtcdHistory): string | undefined {
  return existsSync(join(folder, file)) ? readFileSync(join(folder, file), "utf8") : undefined;
}
