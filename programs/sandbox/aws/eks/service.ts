import { DEFAULT_HOST_VERSION } from "../../../../lib/contracts/versions";
import { HOST_SERVICE_CIDR } from "../../host/api";
import { accountOf, type Caller, element, query } from "../calls";
import { type AwsRequest, type AwsResponse, type Handler, json, jsonError, type Next, parseJson } from "../handler";
import { FINISHED_UPDATE, serveChild } from "./children";
import { type Described, eksArn, type EksCluster, EksError, inUse, notFound, now } from "./cluster";
import { checkInstanceTypes } from "./node-groups";

export interface CreateCluster extends Described {
  readonly name: string;
  readonly resourcesVpcConfig: { readonly subnetIds: readonly string[] };
}

/** EKS, of which moto has little. Each cluster is a real API server. */
export class Eks {
  private readonly clusters = new Map<string, EksCluster>();
  /** The log groups of deleted clusters whose last lines are still on their way. */
  private readonly lateLogs = new Set<string>();

  constructor(private readonly startApi: (name: string, account: string) => Promise<EksCluster["api"]>) {}

  public readonly handler: Handler = async (request, next) => {
    if (request.action === "DeleteLogGroup") return this.deleteLogGroup(request, next);
    if (request.service !== "eks") return next(request);
    try {
      return json(await this.serve(request, next));
    } catch (error) {
      if (error instanceof EksError) return jsonError(error.status, error.type, error.message);
      throw error;
    }
  };

  public async create(caller: Caller, body: CreateCluster, next: Next): Promise<EksCluster> {
    const { name, resourcesVpcConfig, kubernetesNetworkConfig } = body;
    const place = { account: await accountOf(caller, next), region: caller.region };
    const arn = eksArn(place, `cluster/${name}`);
    if (this.clusters.has(arn)) inUse(`Cluster already exists with name: ${name}`);

    const subnet = { "SubnetId.1": resourcesVpcConfig.subnetIds[0] ?? "" };
    const vpcId = element(await query(next, caller, "ec2", "DescribeSubnets", subnet), "vpcId");
    const group = { GroupName: `eks-cluster-sg-${name}`, GroupDescription: "Made by EKS", VpcId: vpcId };
    const clusterSecurityGroupId = element(await query(next, caller, "ec2", "CreateSecurityGroup", group), "groupId");
    const api = await this.startApi(name, place.account);

    const described = {
      version: DEFAULT_HOST_VERSION,
      accessConfig: { authenticationMode: "API" },
      ...body,
      arn,
      status: "ACTIVE",
      createdAt: now(),
      platformVersion: "eks.1",
      endpoint: api.client.url,
      certificateAuthority: { data: Buffer.from(api.client.caCertificate).toString("base64") },
      identity: { oidc: { issuer: `https://oidc.eks.${place.region}.amazonaws.com/id/SANDBOX` } },
      kubernetesNetworkConfig: {
        serviceIpv4Cidr: HOST_SERVICE_CIDR,
        ipFamily: "ipv4",
        ...Object(kubernetesNetworkConfig),
      },
      resourcesVpcConfig: {
        endpointPublicAccess: true,
        publicAccessCidrs: ["0.0.0.0/0"],
        ...resourcesVpcConfig,
        vpcId,
        clusterSecurityGroupId,
      },
    };
    const cluster = { name, ...place, api, described, children: new Map() };
    this.clusters.set(arn, cluster);
    return cluster;
  }

  private async serve(request: AwsRequest, next: Next): Promise<unknown> {
    const { method, region } = request;
    const { pathname, searchParams } = new URL(request.path, "http://eks");
    const [root, name, ...rest] = pathname.slice(1).split("/").map(decodeURIComponent);
    const body = parseJson<Described>(request);
    if (root === "tags") return this.serveTags(name ?? "", searchParams.getAll("tagKeys"), body);
    if (root !== "clusters") throw new Error(`The sandbox does not emulate EKS's ${pathname}.`);

    const account = await accountOf(request, next);
    if (name === undefined) {
      if (method === "POST") return { cluster: (await this.create(request, body as CreateCluster, next)).described };
      const own = [...this.clusters.values()].filter((other) => other.account === account && other.region === region);
      return { clusters: own.map((other) => other.name) };
    }

    const arn = eksArn({ account, region }, `cluster/${name}`);
    const cluster = this.clusters.get(arn) ?? notFound(`cluster ${name} in ${region} of account ${account}`);
    if (rest[0] === "updates" || rest[0] === "update-config") {
      if (body.version !== undefined) checkUpgrade(cluster, String(body.version));
      for (const [key, value] of Object.entries(body)) {
        cluster.described[key] = typeof value === "object" ? { ...Object(cluster.described[key]), ...value } : value;
      }
      return FINISHED_UPDATE;
    }
    if (rest[0] === "node-groups" && method === "POST") {
      await checkInstanceTypes(request, next, body, cluster.children.get(`node-groups/${rest[1]}`));
    }
    if (rest.length > 0) return serveChild(cluster, method, rest, searchParams, body);
    if (method === "DELETE") {
      if ([...cluster.children.keys()].some((path) => path.startsWith("node-groups/"))) {
        inUse("Cluster has nodegroups attached");
      }
      this.clusters.delete(arn);
      await cluster.api.stop();
      await query(next, request, "ec2", "DeleteSecurityGroup", { GroupId: vpcConfig(cluster).clusterSecurityGroupId });
      if (JSON.stringify(cluster.described.logging ?? {}).includes('"enabled":true'))
        this.lateLogs.add(`/aws/eks/${name}/cluster`);
    }
    return { cluster: cluster.described };
  }

  /** EKS makes the group again to deliver a deleted cluster's last lines. */
  private async deleteLogGroup(request: AwsRequest, next: Next): Promise<AwsResponse> {
    const response = await next(request);
    if (this.lateLogs.delete(parseJson<{ logGroupName: string }>(request).logGroupName)) {
      const headers = { ...request.headers, "x-amz-target": "Logs_20140328.CreateLogGroup" };
      await next({ ...request, action: "CreateLogGroup", headers });
    }
    return response;
  }

  private serveTags(arn: string, removed: readonly string[], { tags: added }: Described): unknown {
    const resource =
      [...this.clusters.values()]
        .flatMap(({ described, children }) => [described, ...children.values()])
        .find((candidate) => Object.values(candidate).includes(arn)) ?? notFound(arn);
    const tags = Object.entries({ ...Object(resource.tags), ...Object(added) });
    resource.tags = Object.fromEntries(tags.filter(([key]) => !removed.includes(key)));
    return { tags: resource.tags };
  }
}

function checkUpgrade({ described }: EksCluster, version: string): void {
  const minor = (it: unknown): number => Number(String(it).split(".")[1]);
  if (minor(version) - minor(described.version) <= 1) return;
  const message = `Unsupported Kubernetes minor version update from ${described.version} to ${version}`;
  throw new EksError(400, "InvalidParameterException", message);
}

export function vpcConfig({ described }: EksCluster): { vpcId: string; clusterSecurityGroupId: string } {
  return described.resourcesVpcConfig as ReturnType<typeof vpcConfig>;
}
