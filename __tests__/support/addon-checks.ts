/** What the add-ons must do in a booted cluster. They share another file's deploy, since each costs minutes. */
import { DescribeVolumesCommand, EC2Client } from "@aws-sdk/client-ec2";
import type { VirtualCluster } from "cdktf-virtual-clusters";
import { type BootedSandbox, type TestCluster, TOOLBOX_IMAGE } from "./boot";
import { deployedRole } from "./iam";
import { claimsOf, isSignedBy, trusts } from "./issuer";
import { until } from "./sandbox";

const metadata = { name: "uploader", namespace: "default" };

/** Adds a pod with a role to a cluster that has `workloadIdentity`. */
export function addAddonFixtures(cluster: VirtualCluster) {
  const { pod, container } = cluster.addServiceAccountRole("uploader", {
    namespace: "default",
    serviceAccount: "uploader",
  }).podSettings;
  const spec = { ...pod, containers: [{ name: "main", image: TOOLBOX_IMAGE, ...container }] };
  cluster.addManifests(
    { apiVersion: "v1", kind: "ServiceAccount", metadata },
    { apiVersion: "v1", kind: "Pod", metadata, spec },
  );
}

/** Tests by name. The cluster has those fixtures and the default controllers, and a node that is or gets Ready. */
export const ADDON_CHECKS: Record<string, (sandbox: BootedSandbox, cluster: TestCluster) => Promise<void>> = {
  async "a pod's token verifies against the published issuer, and matches its role's trust"(sandbox, cluster) {
    await cluster.ready(1, "pods", "--field-selector=metadata.name=uploader");
    const script = 'echo "$AWS_ROLE_ARN"; cat "$AWS_WEB_IDENTITY_TOKEN_FILE"';
    const [roleArn, token] = (await cluster.kubectl("exec", "uploader", "--", "sh", "-c", script)).split("\n");
    const claims = claimsOf(token);
    expect(await isSignedBy(sandbox, claims.iss, token)).toBe(true);
    const role = await deployedRole(sandbox, roleArn);
    expect(await trusts(role, claims)).toBe(true);

    const other = await cluster.kubectl("create", "token", "default", "--audience=sts.amazonaws.com");
    expect(await trusts(role, claimsOf(other))).toBe(false);
  },

  async "the cloud controller has initialized each EC2 node, and the EBS agent runs on it"(sandbox, cluster) {
    await cluster.ready(1, "pods", "--namespace=kube-system", "--selector=k8s-app=ebs-csi-node");
    const [node] = await cluster.ready(1, "nodes");
    await until("the taint to go", async () => !(await cluster.get(`node/${node.metadata.name}`)).spec.taints);
    expect(await sandbox.on(node.metadata.name, 'tr "\\0" " " <"/proc/$(pidof kubelet)/cmdline"')).toContain(
      "--cloud-provider=external",
    );
  },

  async "a claim gets an encrypted volume, which goes with it"(sandbox, cluster) {
    const web = { name: "addons" };
    const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "3Gi" } } };
    const volumes = [{ name: "data", persistentVolumeClaim: { claimName: web.name } }];
    await cluster.apply(
      { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: web, spec: claim },
      {
        apiVersion: "v1",
        kind: "Pod",
        metadata: web,
        spec: { volumes, containers: [{ name: "main", image: TOOLBOX_IMAGE }] },
      },
    );
    const volumeName = await until("the volume", async () => (await cluster.get("pvc/addons")).spec.volumeName);
    async function inAws() {
      const Filters = [{ Name: "tag:CSIVolumeName", Values: [volumeName] }];
      const { Volumes = [] } = await sandbox.client(EC2Client).send(new DescribeVolumesCommand({ Filters }));
      return Volumes;
    }
    expect(await inAws()).toMatchObject([{ Encrypted: true, VolumeType: "gp3", Size: 3 }]);

    await cluster.kubectl("delete", "pod,pvc", web.name, "--wait=false");
    await until("the volume to go", async () => (await inAws()).length === 0);
  },
};
