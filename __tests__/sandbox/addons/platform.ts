/** The one deploy that all the add-ons' tests look at. */
import { gunzipSync } from "node:zlib";
import { TerraformOutput, type TerraformStack, TerraformVariable } from "cdktf";
import { HostCluster, HostNamespace, Network, VirtualCluster } from "cdktf-virtual-clusters";
import { Construct } from "constructs";
import { addControllers } from "../../../lib/addons/controllers";
import { planControllers } from "../../../lib/addons/plan";
import { pinnedImages } from "../../../lib/contracts/versions";
import { Keeper } from "../../../lib/keeper/keeper";
import { planKeeper } from "../../../lib/keeper/plan";
import { freePort } from "../../../programs/sandbox/processes";
import type { Owner } from "../../support/controller-calls";
import { standInEngine } from "../../support/keeper";
import { type Deployment, TEAM_ACCOUNT, useSandbox } from "../../support/sandbox";

export const ACCOUNT = "123456789012";
export const REGION = "eu-west-1";
export const CONTROLLERS = ["cloud-controller", "ebs-csi", "autoscaler"] as const;
export const PROVIDER = "https://login.example.org";
export const GROUP = "/shop ${team} $(devs)";

export const sandbox = useSandbox();
export const ports = { upstream: 0, stub: 0 };
export let deployment: Deployment;
export let state: { address: string; type: string; values: any }[];
export let out: Record<string, any>;

/** Two clusters in one VPC, and the controllers of a third, whose nodes are in the team's account. */
function platform(stack: TerraformStack) {
  const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
  const network = new Network(stack, "network", { region: REGION });
  const variable = (id: string, value: unknown) => new TerraformVariable(stack, id, { default: value });
  const shared = { host, network, serviceCidr: "172.20.0.0/16" };
  const upstreams = variable("upstreams", [`127.0.0.1:${ports.upstream}`]).listValue;

  const payments = new VirtualCluster(stack, "payments", {
    ...shared,
    autoscaler: { maxCpu: variable("cpu", 64).numberValue, maxMemoryGiB: 256 },
    workloadIdentity: true,
    access: {
      oidc: { issuerUrl: PROVIDER, clientId: "kubectl", requiredClaims: { tenant: "a,b=c" } },
      groups: [
        { group: variable("admins", "admins").stringValue, role: "cluster-admin" },
        { group: GROUP, role: "cluster-admin", namespaces: ["shop"] },
      ],
    },
    dns: {
      clusterDomain: "payments.local",
      upstreams,
      stubZones: { "corp.test": [`127.0.0.1:${ports.stub}`] },
      // Under the stub zone, which must not hide it.
      externalZone: "k8s.corp.test",
    },
  });
  const search = new VirtualCluster(stack, "search", {
    ...shared,
    workloadIdentity: { servedBy: "cloudfront" },
    dns: { upstreams },
  });
  const pools = [payments, search].map((it) =>
    it.addNodePool("general", { instanceTypes: ["t3.large"], minSize: 0, maxSize: 3 }),
  );
  const uploader = payments.addServiceAccountRole("uploader", { namespace: "shop", serviceAccount: "uploader" });

  const namespace = new HostNamespace(stack, "remote", { host, name: "remote" });
  const images = pinnedImages("1.34");
  const controlPlane = standInEngine("https://remote");
  const remoteKeeper = { namespace, controlPlane, image: images.keeper, url: "https://remote", region: REGION };
  const remote = addControllers(new Construct(stack, "remote-addons"), {
    plan: planControllers(stack, {}),
    keeper: new Keeper(stack, "remote-keeper", { ...remoteKeeper, ...planKeeper(stack, {}) }),
    namespace,
    images,
    kubernetesVersion: "1.34",
    nodes: { accountId: TEAM_ACCOUNT, region: REGION },
  });
  const agreedRoles = ({ cloudController, ebsCsi, autoscaler }: any) =>
    Object.fromEntries([cloudController, ebsCsi, autoscaler].map((it) => [it.name, it.agreedRole]));

  const describe = (cluster: VirtualCluster) => ({
    name: cluster.clusterName,
    issuer: cluster.addons.issuer!.url,
    joinSecret: cluster.keeper.joinSecret.secretArn,
    kubeconfigSecret: cluster.keeper.kubeconfig.secretArn,
    keeperRole: cluster.keeper.role.roleArn,
    roles: agreedRoles(cluster.addons),
  });
  const value = {
    payments: describe(payments),
    search: describe(search),
    vpcId: network.vpcId,
    nodeRole: pools[0].role.roleArn,
    uploader: uploader.roleArn,
    remote: agreedRoles(remote),
  };
  new TerraformOutput(stack, "all", { value });
}

beforeAll(async () => {
  Object.assign(ports, { upstream: await freePort(), stub: await freePort() });
  deployment = await sandbox.stack(platform).apply();
  ({ all: out } = await deployment.outputs());
  state = await deployment.state();
});

export const deployed = (type: string, part: string) =>
  state.find((it) => it.type === type && it.address.includes(part))!.values;
export const podOf = async (namespace: string, name: string) =>
  (await sandbox.get(`deployment/${name}`, `--namespace=${namespace}`)).spec.template.spec;

export function owner(cluster: string): Owner {
  const { tag_specifications } = deployed("aws_launch_template", cluster);
  const group = deployed("aws_autoscaling_group", cluster).tag;
  const tags = {
    securityGroup: deployed("aws_security_group", `${cluster}_nodes`).tags,
    instance: tag_specifications.find((it) => it.resource_type === "instance").tags,
    group: Object.fromEntries(group.map(({ key, value }) => [key, value])),
  };
  return { clusterName: out[cluster].name, account: ACCOUNT, region: REGION, tags };
}

export async function keeperFiles(cluster: string) {
  const { data } = await sandbox.get("secret/keeper", `--namespace=${out[cluster].name}`);
  const objects = JSON.parse(gunzipSync(Buffer.from(atob(data.objects), "base64")).toString());
  return {
    objects,
    packed: { objects: atob(data.objects), manifests: atob(data.manifests) },
    settings: JSON.parse(atob(data["settings.json"])),
  };
}
