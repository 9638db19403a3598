import { type IncomingMessage, request as forward } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { EC2Client, ModifyInstanceAttributeCommand, TerminateInstancesCommand } from "@aws-sdk/client-ec2";
import type { KubernetesVersion } from "../../../../lib/contracts/versions";
import { credentialScope } from "../../aws/calls";
import { type Handler, replaceInBody } from "../../aws/handler";
import { AWS_URL, METADATA_ADDRESS, SERVICES_ADDRESS } from "../addresses";
import type { Enclosure } from "../enclosure";
import { httpService, type Reply } from "../http";
import type { Fleet, MachineImage } from "../machine/fleet";
import type { BootedMachine } from "../machine/machine";
import { seedFiles } from "../machine/seed";
import type { Attachment, Networks } from "../network/networks";
import type { Cloud } from "./cloud";
import { type RunningInstance, runningInstances } from "./inventory";
import { describeLaunch } from "./launch";
import { hostName, metadataService } from "./metadata";

const ENV = { AWS_ENDPOINT_URL: AWS_URL, AWS_EC2_METADATA_SERVICE_ENDPOINT: `http://${METADATA_ADDRESS}` };

/** Which machine image new instances boot. */
export interface ImageChoice {
  readonly image: MachineImage;
  /**
   * Only instances with this text in the value of a tag, such as the name of their Auto Scaling group.
   * @default - all
   */
  readonly tagged?: string;
}

/** Keeps a machine running for each instance that the emulator says is running. The machine has the instance's id. */
export class Instances {
  /** A later choice wins. */
  public readonly choices: ImageChoice[] = [];
  private readonly machines = new Map<string, BootedMachine>();

  constructor(
    private readonly enclosure: Enclosure,
    private readonly cloud: Cloud,
    private readonly networks: Networks,
    private readonly fleet: Fleet,
    private readonly report: (error: unknown) => void,
  ) {}

  /** The calls that need a machine. */
  public readonly handler: Handler = async (request, next) => {
    const response = await next(request);
    const { action, params } = request;
    if (action === "RebootInstances")
      for (const [name, id] of params) if (name.startsWith("InstanceId.")) await this.machines.get(id)?.reboot();
    const machine = action === "GetConsoleOutput" && this.machines.get(params.get("InstanceId") ?? "");
    if (!machine) return response;
    const output = Buffer.from(machine.console).subarray(-65_536).toString("base64");
    return replaceInBody(response, /(?<=<output>)[^<]*/, () => output);
  };

  public async update(): Promise<void> {
    const running = await this.cloud.everywhere("ec2", runningInstances);
    const ids = new Set(running.map(({ InstanceId }) => InstanceId));
    for (const [id, machine] of this.machines) if (!ids.has(id)) await machine.destroy();
    for (const instance of running) {
      const { InstanceId = "", SubnetId, Tags = [] } = instance;
      if (this.machines.has(InstanceId) || !SubnetId) continue;
      const applies = ({ tagged }: ImageChoice): boolean =>
        !tagged || Tags.some(({ Value }) => Value?.includes(tagged));
      const image = this.choices.findLast(applies)?.image;
      this.machines.set(InstanceId, await this.launch(instance, image));
    }
  }

  private async launch(instance: RunningInstance, image?: MachineImage): Promise<BootedMachine> {
    const { InstanceId: name = "", SubnetId: subnetId = "", PrivateIpAddress: address, scope } = instance;
    const { userData, groupIds, hasPublicAddress, role } = await describeLaunch(this.cloud, instance);
    // The cloud controller finds a node's security group by its instance, to which the emulator does not copy it.
    const groups = new ModifyInstanceAttributeCommand({ InstanceId: name, Groups: [...groupIds] });
    if (groupIds.length > 0) await this.cloud.client(EC2Client, scope).send(groups);
    const metadata = metadataService(instance, () => attachment.link.mac, role);
    const serve = httpService((request) =>
      request.headers.host === METADATA_ADDRESS ? metadata(request) : this.callAws(attachment, request),
    );
    const server = await this.enclosure.listen(SERVICES_ADDRESS, 0, serve);
    const { port } = server.address() as AddressInfo;
    const guest = { address, subnetId, hasPublicAddress, instance: { groupIds, port } };
    const attachment: Attachment = await this.networks.attach(guest);
    const { link, gateway, resolver } = attachment;
    const metaData = JSON.stringify({ "instance-id": name, "local-hostname": hostName(instance) });
    const files = { ...link.lease(attachment.address, gateway, resolver), ...seedFiles({ userData, metaData }) };
    const machine = await this.fleet.start({ name, link, files, env: ENV }, image ?? versionIn(userData));

    const retire = async (): Promise<void> => {
      server.close();
      attachment.release();
      const running = await this.cloud.remember("ec2", scope, runningInstances);
      if (running.some(({ InstanceId }) => InstanceId === name))
        await this.cloud.client(EC2Client, scope).send(new TerminateInstancesCommand({ InstanceIds: [name] }));
    };
    machine.halted.then(retire).catch(this.report);
    return machine;
  }

  /** One address stands for all of AWS, so it is here that a service with no route to it is made unreachable. */
  private async callAws(attachment: Attachment, request: IncomingMessage): Promise<Reply | void> {
    const { method, url, headers } = request;
    const { service } = credentialScope(headers.authorization);
    if (!(await attachment.reaches(service))) return void request.socket.resetAndDestroy();
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      request.pipe(forward(this.cloud.endpoint + url, { method, headers }, resolve).on("error", reject)),
    );
    return [response.statusCode ?? 500, await buffer(response), response.headers];
  }
}

/** The Kubernetes version that a pool's user data asks for, so that it finds its software on the image. */
function versionIn(userData: Buffer): KubernetesVersion | undefined {
  const isGzip = userData[0] === 0x1f;
  const text = String(isGzip ? gunzipSync(userData) : userData);
  return /kubernetesVersion\W+(\d[\d.]+)/.exec(text)?.[1] as KubernetesVersion | undefined;
}
