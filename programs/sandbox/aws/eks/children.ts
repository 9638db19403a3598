import { randomBytes } from "node:crypto";
import { installAddon } from "../../host/addons";
import { type Described, eksArn, type EksCluster, inUse, notFound, now } from "./cluster";

interface Kind {
  /** The keys under which answers hold one, and a list of them. */
  readonly one: string;
  readonly many: string;
  /** The field that identifies one in a path. */
  readonly id: string;
  /** Gives what EKS adds to a new one. */
  create(cluster: EksCluster, body: Described): Described | Promise<Described>;
}

const KINDS: Readonly<Record<string, Kind>> = {
  "pod-identity-associations": {
    one: "association",
    many: "associations",
    id: "associationId",
    create(cluster, { namespace, serviceAccount }) {
      const taken = [...cluster.children.values()].some(
        (other) => other.namespace === namespace && other.serviceAccount === serviceAccount,
      );
      if (taken) inUse(`Association already exists for ${namespace}/${serviceAccount}.`);
      const associationId = `a-${randomBytes(9).toString("hex").slice(0, 17)}`;
      const associationArn = eksArn(cluster, `podidentityassociation/${cluster.name}/${associationId}`);
      return { associationId, associationArn, disableSessionTags: false };
    },
  },
  addons: {
    one: "addon",
    many: "addons",
    id: "addonName",
    async create(cluster, { addonName, configurationValues }) {
      await installAddon(cluster.api.client, String(addonName), JSON.parse(String(configurationValues ?? "{}")));
      const addonArn = eksArn(cluster, `addon/${cluster.name}/${addonName}/sandbox`);
      return { addonArn, addonVersion: "v1.0.0-eksbuild.1", status: "ACTIVE" };
    },
  },
  "node-groups": {
    one: "nodegroup",
    many: "nodegroups",
    id: "nodegroupName",
    create: (cluster, { nodegroupName }) => ({
      nodegroupArn: eksArn(cluster, `nodegroup/${cluster.name}/${nodegroupName}/sandbox`),
      version: cluster.described.version,
      capacityType: "ON_DEMAND",
      status: "ACTIVE",
    }),
  },
  "access-entries": {
    one: "accessEntry",
    many: "accessEntries",
    id: "principalArn",
    create: (cluster) => ({
      accessEntryArn: eksArn(cluster, `access-entry/${cluster.name}/${randomBytes(8).toString("hex")}`),
      type: "STANDARD",
    }),
  },
};

/** Serves a path below a cluster's. These resources all follow one pattern, and none of them runs anything. */
export async function serveChild(
  cluster: EksCluster,
  method: string,
  [collection = "", id, verb]: readonly string[],
  search: URLSearchParams,
  body: Described,
): Promise<unknown> {
  const kind = KINDS[collection];
  if (!kind) throw new Error(`The sandbox does not emulate EKS's ${collection}.`);
  const { children } = cluster;

  if (id === undefined && method === "POST") {
    if (children.has(`${collection}/${body[kind.id]}`)) inUse(`${body[kind.id]} already exists.`);
    const dates = { createdAt: now(), modifiedAt: now() };
    const child: Described = { clusterName: cluster.name, ...dates, ...(await kind.create(cluster, body)), ...body };
    children.set(`${collection}/${child[kind.id]}`, child);
    return { [kind.one]: child };
  }
  if (id === undefined) {
    const found = [...children]
      .filter(([path]) => path.startsWith(`${collection}/`))
      .map(([, child]) => child)
      .filter((child) => [...search].every(([key, value]) => !(key in child) || child[key] === value));
    return { [kind.many]: kind.one === "association" ? found : found.map((child) => child[kind.id]) };
  }

  const child = children.get(`${collection}/${id}`) ?? notFound(`${kind.one} ${id}`);
  if (verb === "access-policies") return serveAccessPolicies(child, method, body);
  if (method === "DELETE") children.delete(`${collection}/${id}`);
  if (method === "POST") Object.assign(child, body);
  return verb ? FINISHED_UPDATE : { [kind.one]: child };
}

export const FINISHED_UPDATE = { update: { id: "sandbox", status: "Successful" } };

function serveAccessPolicies(entry: Described, method: string, body: Described): unknown {
  const policies = (entry.associatedAccessPolicies ??= []) as Described[];
  if (method === "POST") policies.push({ ...body, associatedAt: now(), modifiedAt: now() });
  if (method === "DELETE") policies.length = 0;
  return { ...entry, associatedAccessPolicy: policies.at(-1) };
}
