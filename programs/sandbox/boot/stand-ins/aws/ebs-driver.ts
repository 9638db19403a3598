// Plays the EBS CSI driver's controller, which makes and deletes emulated volumes. Its socket speaks JSON, not gRPC.
import { rmSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import {
  CreateVolumeCommand,
  DeleteVolumeCommand,
  DescribeAvailabilityZonesCommand,
  DescribeVolumesCommand,
  EC2Client,
  type VolumeType,
} from "@aws-sdk/client-ec2";
import { ownerTag } from "../../../../../lib/contracts/tags";
import { program } from "../program";

export interface NewVolume {
  readonly name: string;
  readonly sizeGiB: number;
  readonly zone?: string;
  readonly parameters: Readonly<Record<string, string>>;
  readonly tags: Readonly<Record<string, string>>;
}

export interface Volume {
  readonly id: string;
  readonly zone: string;
}

program({ endpoint: "", kubeconfig: "", "k8s-tag-cluster-id": "", batching: false }, async (flags) => {
  const ec2 = new EC2Client();
  // Without working credentials the real driver fails its sidecars' first probe.
  const { AvailabilityZones = [] } = await ec2.send(new DescribeAvailabilityZonesCommand());
  const cluster = flags["k8s-tag-cluster-id"];

  async function find(Name: string, value: string): Promise<Volume | undefined> {
    const { Volumes = [] } = await ec2.send(new DescribeVolumesCommand({ Filters: [{ Name, Values: [value] }] }));
    return Volumes.map((it) => ({ id: it.VolumeId!, zone: it.AvailabilityZone! }))[0];
  }

  async function create({ name, sizeGiB, zone, parameters, tags }: NewVolume): Promise<Volume> {
    const owner = cluster && { [ownerTag(cluster)]: "owned", KubernetesCluster: cluster };
    const all = { CSIVolumeName: name, "ebs.csi.aws.com/cluster": "true", ...tags, ...owner };
    const command = new CreateVolumeCommand({
      AvailabilityZone: zone ?? AvailabilityZones[0]?.ZoneName,
      Size: sizeGiB,
      VolumeType: (parameters.type ?? "gp3") as VolumeType,
      Encrypted: parameters.encrypted === "true",
      TagSpecifications: [
        { ResourceType: "volume", Tags: Object.entries(all).map(([Key, Value]) => ({ Key, Value })) },
      ],
    });
    const existing = await find("tag:CSIVolumeName", name);
    return existing ?? ec2.send(command).then((it) => ({ id: it.VolumeId!, zone: it.AvailabilityZone! }));
  }

  async function remove({ id }: Volume): Promise<object> {
    if (await find("volume-id", id)) await ec2.send(new DeleteVolumeCommand({ VolumeId: id }));
    return {};
  }

  const socket = flags.endpoint.replace(/^unix:\/\//, "");
  rmSync(socket, { force: true });
  createServer((request, response) => {
    json(request)
      .then((body) => (request.url === "/create" ? create(body as NewVolume) : remove(body as Volume)))
      .then(
        (result) => response.end(JSON.stringify(result)),
        (error: Error) => response.writeHead(500).end(error.message),
      );
  }).listen(socket);
});
