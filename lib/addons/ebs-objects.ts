/** What the EBS CSI driver has inside the cluster. */
import { Token } from "cdktf";
import type { KubernetesObject } from "../contracts/objects";
import type { Images } from "../contracts/versions";
import { NODE_NAME, nodeAgent } from "../kubernetes/node-agent";
import type { Manifest } from "../kubernetes/objects";
import { accountSubject, permit, rule, serviceAccount } from "../kubernetes/rbac";
import { flags } from "../workloads/flags";
import { READ } from "./controller";

export const DRIVER_PROGRAM = "/bin/aws-ebs-csi-driver";

const DEFAULT_CLASS_ANNOTATION = "storageclass.kubernetes.io/is-default-class";
const CLASS = "gp3";
const DRIVER = "ebs.csi.aws.com";
const AGENT = "ebs-csi-node";
const KUBELET = "/var/lib/kubelet";
const PLUGIN = `${KUBELET}/plugins/${DRIVER}`;
const apiVersion = "storage.k8s.io/v1";

export function ebsObjects(images: Images, defaultClass: boolean): Manifest[] {
  // Not `patch`, with which the driver lifts an optional start-up taint: each node could then change all the others.
  const rules = [rule("", ["nodes"], READ), rule("storage.k8s.io", ["volumeattachments"], READ)];
  return [
    {
      apiVersion,
      kind: "CSIDriver",
      metadata: { name: DRIVER },
      spec: { attachRequired: true, podInfoOnMount: false, fsGroupPolicy: "File" },
    },
    {
      apiVersion,
      kind: "StorageClass",
      metadata: { name: CLASS, annotations: { [DEFAULT_CLASS_ANNOTATION]: String(defaultClass) } },
      provisioner: DRIVER,
      parameters: { type: "gp3", encrypted: "true" },
      // A volume lives in one zone, which must be the one that its pod is given.
      volumeBindingMode: "WaitForFirstConsumer",
      allowVolumeExpansion: true,
    },
    serviceAccount(AGENT),
    ...permit(`virtual-clusters:${AGENT}`, rules, [accountSubject(AGENT)]),
    agent(images),
  ];
}

/** Of two defaults Kubernetes takes the newer, whichever that happens to be. */
export function secondDefaultProblems(objects: readonly KubernetesObject[]): string[] {
  return objects
    .filter(({ kind, metadata }) => kind === "StorageClass" && metadata.name !== CLASS)
    .filter(({ metadata }) => metadata.annotations?.[DEFAULT_CLASS_ANNOTATION] === "true")
    .map(({ metadata: { name } }) => (Token.isUnresolved(name) ? "of yours" : `"${name}"`))
    .map(
      (name) => `the StorageClass ${name} is a second default, beside "${CLASS}". Set ebsCsi: { defaultClass: false }.`,
    );
}

function agent(images: Images): Manifest {
  const resources = { requests: { cpu: "10m", memory: "32Mi" } };
  const socket = { name: "plugin", mountPath: "/csi" };
  const onEc2 = { matchExpressions: [{ key: "node.kubernetes.io/instance-type", operator: "Exists" as const }] };
  return nodeAgent(AGENT, {
    affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [onEc2] } } },
    // Only the metadata service knows how many attachment slots are taken, and it answers no pod network.
    hostNetwork: true,
    containers: [
      {
        name: "driver",
        image: images.ebsDriver,
        command: [DRIVER_PROGRAM, "node", ...flags({ endpoint: "unix:///csi/csi.sock" })],
        env: [{ name: "CSI_NODE_NAME", ...NODE_NAME }],
        resources,
        securityContext: { privileged: true, readOnlyRootFilesystem: true },
        // On a node that is being drained, stays until the last volume is unmounted.
        lifecycle: { preStop: { exec: { command: [DRIVER_PROGRAM, "pre-stop-hook"] } } },
        volumeMounts: [
          socket,
          { name: "kubelet", mountPath: KUBELET, mountPropagation: "Bidirectional" },
          { name: "devices", mountPath: "/dev" },
        ],
      },
      {
        name: "registrar",
        image: images.csiRegistrar,
        command: [
          "/csi-node-driver-registrar",
          ...flags({ "csi-address": "/csi/csi.sock", "kubelet-registration-path": `${PLUGIN}/csi.sock` }),
        ],
        resources,
        securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true },
        volumeMounts: [socket, { name: "registry", mountPath: "/registration" }],
      },
    ],
    volumes: [
      { name: "kubelet", hostPath: { path: KUBELET, type: "Directory" } },
      { name: "plugin", hostPath: { path: PLUGIN, type: "DirectoryOrCreate" } },
      { name: "registry", hostPath: { path: `${KUBELET}/plugins_registry`, type: "Directory" } },
      { name: "devices", hostPath: { path: "/dev", type: "Directory" } },
    ],
  });
}
