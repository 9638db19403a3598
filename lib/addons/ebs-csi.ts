import type { Construct } from "constructs";
import { rule } from "../kubernetes/rbac";
import { flags } from "../workloads/flags";
import type { Container } from "../workloads/pod-template";
import type { Deployment } from "../workloads/replicated";
import { Controller, type ControllerProps, EVENTS, READ } from "./controller";
import { DRIVER_PROGRAM, ebsObjects, secondDefaultProblems } from "./ebs-objects";

export interface EbsCsiProps extends ControllerProps {
  readonly defaultClass: boolean;
}

const SOCKET = "/csi/csi.sock";
const MOUNTS = { socket: "/csi" };
const STORAGE = "storage.k8s.io";
/** Each sidecar names its lease after the driver. */
const LEASES = ["ebs-csi-aws-com", "external-attacher-leader-ebs-csi-aws-com", "external-resizer-ebs-csi-aws-com"];

/** The EBS CSI driver: its controller on the host, its agent on EC2 nodes, and an encrypted StorageClass. */
export class EbsCsi extends Controller {
  public readonly deployment: Deployment;

  constructor(scope: Construct, id: string, props: EbsCsiProps) {
    super(scope, id, "ebs-csi", props);
    const { images, defaultClass } = props;
    this.permit(
      [
        rule("", ["persistentvolumes"], [...READ, "create", "patch", "delete"]),
        rule("", ["persistentvolumeclaims"], [...READ, "update"]),
        rule("", ["persistentvolumeclaims/status"], ["patch"]),
        rule("", ["nodes"], READ),
        rule(STORAGE, ["storageclasses", "csinodes"], READ),
        rule(STORAGE, ["volumeattachments"], [...READ, "patch"]),
        rule(STORAGE, ["volumeattachments/status"], ["patch"]),
        EVENTS,
      ],
      LEASES,
    );
    props.keeper.addObjects(ebsObjects(images, defaultClass));
    // Manifests may be added until synth.
    if (defaultClass) this.node.addValidation({ validate: () => secondDefaultProblems(props.keeper.allObjects) });

    const driver = this.inNodesAccount({
      name: "driver",
      image: images.ebsDriver,
      command: [
        DRIVER_PROGRAM,
        "controller",
        ...flags({
          endpoint: `unix://${SOCKET}`,
          kubeconfig: this.kubeconfig,
          // Puts the cluster's tag on each volume, without which the role may not make one.
          "k8s-tag-cluster-id": props.namespace.name,
          batching: true,
        }),
      ],
      mounts: MOUNTS,
      requests: { cpu: "5m", memory: "32Mi" },
    });
    this.deployment = this.deploy({
      volumes: { socket: { emptyDir: {} } },
      // The timeouts are those of the driver's own manifests: EC2 is slower than the sidecars expect.
      containers: [
        this.withKubeconfig(driver),
        this.sidecar("provisioner", images.csiProvisioner, 8081, {
          timeout: "60s",
          "default-fstype": "ext4",
          "extra-create-metadata": true,
        }),
        this.sidecar("attacher", images.csiAttacher, 8082, { timeout: "6m" }),
        // EBS grows a volume that is in use, so the resizer need not watch every pod.
        this.sidecar("resizer", images.csiResizer, 8083, { timeout: "60s", "handle-volume-inuse-error": false }),
      ],
    });
  }

  private sidecar(name: string, image: string, port: number, own: Parameters<typeof flags>[0]): Container {
    return this.withKubeconfig({
      name,
      image,
      command: [
        `/csi-${name}`,
        ...flags({
          "csi-address": SOCKET,
          kubeconfig: this.kubeconfig,
          "leader-election": true,
          "leader-election-namespace": "kube-system",
          "http-endpoint": `:${port}`,
          ...own,
        }),
      ],
      mounts: MOUNTS,
      requests: { cpu: "5m", memory: "24Mi" },
      liveness: { port, path: "/healthz/leader-election" },
    });
  }
}
