/** Runs in a controller's pod when the nodes are in another account, whose stack is deployed after the pod. */
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { DescribeSecurityGroupsCommand, EC2Client } from "@aws-sdk/client-ec2";
import { type NodesWatch, cloudProviderConfig } from "../../lib/contracts/cloud-controller";
import { messageOf } from "../shared/failures";
import { nodeAccountClients } from "../shared/node-account";
import { nodesGroupFilters } from "../shared/nodes";

const AWAIT_PERIOD_MS = 10_000;
const FOLLOW_PERIOD_MS = 30_000;
/** Longer than a liveness probe must fail for, and shorter than a start-up probe may. */
const RESTART_MS = 120_000;

/** Ends once the agreed role can be assumed and the nodes' VPC exists. */
export async function awaitNodes(watch: NodesWatch): Promise<void> {
  const find = vpcFinder(watch);
  let vpcId: string | undefined;
  while (!(vpcId = await find())) await sleep(AWAIT_PERIOD_MS);
  writeConfig(watch, vpcId);
}

/** Keeps the cloud controller's configuration current, and fails that container's liveness probe after a change. */
export async function followNodes(watch: NodesWatch): Promise<void> {
  const find = vpcFinder(watch);
  let staleUntil = 0;
  createServer((_, response) => response.writeHead(Date.now() < staleUntil ? 503 : 200).end()).listen(watch.listen);
  for (;;) {
    const vpcId = await find();
    if (vpcId && writeConfig(watch, vpcId)) staleUntil = Date.now() + RESTART_MS;
    await sleep(FOLLOW_PERIOD_MS);
  }
}

/** Each look logs what it found, or why it found nothing, if that is news. */
function vpcFinder({ clusterName, region, roleArn }: NodesWatch): () => Promise<string | undefined> {
  let said: string | undefined;
  let ec2: EC2Client | undefined;
  const look = async (): Promise<string> => {
    const Filters = nodesGroupFilters(clusterName);
    ec2 ??= nodeAccountClients({ region, roleArn })(EC2Client);
    const { SecurityGroups = [] } = await ec2.send(new DescribeSecurityGroupsCommand({ Filters }));
    const vpcs = [...new Set(SecurityGroups.map(({ VpcId }) => VpcId!))];
    if (vpcs.length !== 1) throw new Error(`the nodes' security group is in ${vpcs.length} VPCs of ${region}`);
    return vpcs[0]!;
  };
  const say = (news: string): void => {
    if (news !== said) console.log((said = news));
  };
  return async () => {
    try {
      const vpcId = await look();
      say(`the nodes are in ${vpcId}`);
      return vpcId;
    } catch (error) {
      // The session may be of a role that has since been made anew.
      ec2?.destroy();
      ec2 = undefined;
      say(`waiting for the stack in the nodes' account: ${messageOf(error)}`);
      return undefined;
    }
  };
}

/** Gives whether the file changed. */
function writeConfig({ file, ...config }: NodesWatch, vpcId: string): boolean {
  const content = cloudProviderConfig({ ...config, vpcId });
  if (file === undefined || readFileSync(file, { encoding: "utf8", flag: "a+" }) === content) return false;
  writeFileSync(`${file}.new`, content);
  renameSync(`${file}.new`, file);
  return true;
}
