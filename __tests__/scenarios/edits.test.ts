/** What real Terraform plans for each edit of two deployed clusters. */
import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { TerraformVariable } from "cdktf";
import {
  Certificates,
  ControlPlane,
  HostCluster,
  type KeyPair,
  Network,
  VirtualCluster,
  type VirtualClusterProps,
} from "cdktf-virtual-clusters";
import { ClusterRecord } from "../../lib/workloads/cluster-record";
import { newKey } from "../../programs/sandbox/host/cert-manager/signing";
import { keyPair, putKeyPair } from "../support/certificates";
import { type Deployment, useSandbox } from "../support/sandbox";
import { vclusterYaml } from "../support/vcluster";

const sandbox = useSandbox();

type Props = Partial<VirtualClusterProps>;
interface Edit {
  payments?: Props | ((stack) => Props);
  /** `false` takes it out. */
  search?: Props | false;
  paymentsId?: string;
  storageClass?: string;
  more?: (stack, host) => void;
}

const names: Record<string, string> = {};
const code =
  ({ payments = {}, search = {}, paymentsId = "payments", storageClass, more }: Edit = {}) =>
  (stack) => {
    const host = HostCluster.fromEks(stack, "host", { clusterName: "platform", storageClass });
    const network = new Network(stack, "network");
    const edited = typeof payments === "function" ? payments(stack) : payments;
    names[paymentsId] = new VirtualCluster(stack, paymentsId, { host, network, ...edited }).clusterName;
    const certificates = Certificates.fromSecrets({ namespace: "keys", name: "search", only: ["ca", "sa"] });
    const endpoint = { internal: true, allowedCidrs: ["10.0.0.0/8"] };
    const own = { kubernetesVersion: "1.33", deletionProtection: true, certificates, endpoint } as const;
    if (search) names.search = new VirtualCluster(stack, "search", { host, network, ...own, ...search }).clusterName;
    more?.(stack, host);
  };

/** The namespace, etcd, and the keys without which the data cannot be read or reached. */
const HOLDS_DATA =
  /^kubernetes_(namespace|stateful_set)_v1\.|^tls_.*_(\w+-ca-(key|certificate)|service-account-key|encryption-seed)_/;

let deployment: Deployment;
let holders: string[];
let searchCa: KeyPair;

beforeAll(async () => {
  searchCa = await keyPair("search", { key: newKey("RSA") });
  await putKeyPair(sandbox, "keys", "search-ca", searchCa);
  await putKeyPair(sandbox, "keys", "search-sa", await keyPair("accounts"));
  deployment = await sandbox.stack(code(), "edits").apply();
  holders = (await deployment.state()).map(({ address }) => address).filter((address) => HOLDS_DATA.test(address));
});

/** Plans an edit for what holds data. The rest of the stack would only make it slower. */
const plan = (edit: Edit, ...args: string[]) =>
  deployment.synth(code(edit)).plan(...holders.map((address) => `-target=${address}`), ...args);

/** Why a plan stopped, on one line. */
const refusal = (planned: Promise<unknown>) =>
  planned.then(
    () => "The plan passed.",
    (error) => error.message.replace(/[\s│]+/g, " "),
  );

test("with no edit, the plan is empty, also after an operator's restart", async () => {
  await sandbox.kubectl(
    "rollout",
    "restart",
    `--namespace=${names.payments}`,
    "deployment/scheduler",
    "statefulset/etcd",
  );
  expect(await deployment.plan()).toEqual([]);
  // Each has a namespace, etcd, an encryption key and two CAs. One has a third CA and a service-account key.
  expect(holders).toHaveLength(17);
});

describe("an edit that a cluster survives deletes nothing that holds data", () => {
  const nested = (options) => ({ controlPlane: ControlPlane.nested(options) });
  // A plan takes seconds, so each holds as many edits as go together.
  test("versions, protection, network, endpoint, add-ons, the engine's options and one more cluster", async () => {
    const changes = await plan({
      payments: (stack) => ({
        kubernetesVersion: "1.36.1",
        deletionProtection: true,
        network: new Network(stack, "other", { cidr: "10.30.0.0/16" }),
        endpoint: { internal: true, allowedCidrs: ["10.0.0.0/8"] },
        cni: "none",
        dns: { clusterDomain: "a.b" },
        images: { mirror: "m.io" },
        ...nested({ auditPolicy: false, metrics: { prometheusNamespace: "a" } }),
      }),
      search: {
        kubernetesVersion: "1.34",
        deletionProtection: false,
        endpoint: { internal: false, allowedCidrs: ["0.0.0.0/0"] },
      },
      storageClass: "gp3",
      more: (stack, host) => new VirtualCluster(stack, "third", { host }),
    });
    expect(changes).not.toEqual([]);
    expect(changes.filter(({ action }) => action.includes("delete"))).toEqual([]);
  });

  test("a patch release of the next minor version, a larger storageGiB and high availability", async () => {
    const changes = await plan({
      payments: { kubernetesVersion: "1.37.2", highAvailability: true, ...nested({ storageGiB: 20 }) },
    });
    expect(changes.filter(({ action }) => action.includes("delete"))).toEqual([]);
    expect(changes).toContainEqual(
      expect.objectContaining({ address: expect.stringContaining("stateful-set"), action: "update" }),
    );
  });

  test("a supplied CA may be renewed with the same key and name", async () => {
    await putKeyPair(sandbox, "keys", "search-ca", await keyPair("search", { key: searchCa.key, days: 5000 }));
    const changes = await deployment.synth(code()).plan();
    await putKeyPair(sandbox, "keys", "search-ca", searchCa);
    expect(changes).toContainEqual(
      expect.objectContaining({ address: expect.stringMatching(/deploy.*search.*api-se/) }),
    );
    expect(changes.filter(({ address, action }) => holders.includes(address) && action !== "update")).toEqual([]);
  });
});

describe("an edit that it would not survive stops the plan, and says why", () => {
  let said: string;
  beforeAll(async () => {
    const storage = { apiVersion: "storage.k8s.io/v1", kind: "StorageClass", provisioner: "ebs.csi.aws.com" };
    const input = JSON.stringify({ ...storage, metadata: { name: "io2" } });
    await sandbox.run(["kubectl", "apply", "--filename=-"], { input });
    await putKeyPair(sandbox, "keys", "other-ca", await keyPair("search"));
    // Terraform reports every check that fails, so one plan serves for all.
    const payments = {
      network: undefined,
      region: "eu-west-1",
      podCidr: "10.200.0.0/16",
      serviceCidr: "10.112.0.0/16",
      kubernetesVersion: "1.33",
      certificates: Certificates.certManager(),
      controlPlane: ControlPlane.nested({ storageGiB: 4 }),
    } as const;
    const certificates = Certificates.fromSecrets({ namespace: "keys", name: "other", only: ["ca"] });
    const search = { certificates, kubernetesVersion: "1.35.2", endpoint: {} } as const;
    said = await refusal(plan({ payments, search, storageClass: "io2" }));
  });

  test.each([
    "podCidr from 10.244.0.0/16 to 10.200.0.0/16",
    "serviceCidr from 10.96.0.0/12 to 10.112.0.0/16",
    "the nodes' region from us-east-1 to eu-west-1",
    "the cluster CA from one that Terraform generated to cert-manager's",
    /the cluster CA from CN=search with the key (\w{16}) to CN=search with the key (?!\1)/,
    /the service-account key from the key \w+ to one that Terraform generated/,
    'edits/payments: kubernetesVersion is "1.33", and the cluster runs 1.36. Kubernetes cannot be downgraded.',
    "the cluster runs 1.33. Kubernetes cannot skip a minor version. Deploy 1.34 first.",
    "names no endpoint.internal, so this deploy would change it from true to the default, false.",
    'from a list to the default, no list. Give the list again. To let anyone connect, write allowedCidrs: ["0.0.0.0/0"].',
    "storageGiB is 4, which is less than etcd's volume has",
    "the host's storageClass is \"io2\", and etcd's volume has another.",
  ])("%s", (reason) => expect(said).toMatch(reason));

  test("a renamed construct", async () => {
    expect(await refusal(plan({ paymentsId: "billing" }))).toContain(
      "would delete the cluster edits/payments with all its data, and make an empty one",
    );
  });

  test("but a renamed stack has a new state, whose plan makes new clusters and leaves these alone", async () => {
    const changes = await sandbox
      .stack(
        (stack) =>
          new VirtualCluster(stack, "payments", {
            host: HostCluster.fromEks(stack, "host", { clusterName: "platform" }),
          }),
        "renamed",
      )
      .plan();
    expect(new Set(changes.map(({ action }) => action))).toEqual(new Set(["create", "read"]));
  });

  test("another engine, and another host unless restoreFrom is new", async () => {
    // A sandbox has one host, so it is the past that is changed here.
    const namespace = await sandbox.get("namespace", names.payments);
    const record = namespace.metadata.annotations["virtual-clusters/record"];
    const annotate = (it) =>
      sandbox.kubectl("annotate", "--overwrite", "namespace", names.payments, `virtual-clusters/record=${it}`);
    await annotate(record.replace('"nested"', '"vcluster"'));
    const { uid } = (await sandbox.get("namespace", "kube-system")).metadata;
    const state = await deployment.terraform("state", "pull");
    const file = join(sandbox.folder(), "state.json");
    const push = async (content) => {
      writeFileSync(file, content);
      await deployment.terraform("state", "push", "-force", file);
    };
    await push(state.replaceAll(uid, "the-old-host"));

    const reasons = await refusal(deployment.synth(code()).plan());
    await annotate(record);
    const restoreFrom = `${names.payments}/20270102T093000Z.jsonl.gz`;
    const moving = await refusal(deployment.synth(code({ payments: { restoreFrom } })).plan());
    await push(state);
    expect(moving).toContain("edits/search: host is not the cluster");
    expect(moving).not.toContain("edits/payments");
    expect(reasons).toContain("the engine from vcluster to nested");
    expect(reasons).toContain("edits/payments: host is not the cluster that this control plane was deployed on.");
  });

  test("a supplied CA that only the plan can read, and that cannot work", async () => {
    const pairs = {
      cluster: { ...searchCa, key: newKey("RSA") },
      etcd: await keyPair("leaf", { isCA: false }),
      proxy: await keyPair("old", { days: -1 }),
    };
    const more = (stack, host) => {
      const variable = (id, value) => new TerraformVariable(stack, id, { default: value, sensitive: true }).stringValue;
      const hidden = Object.entries(pairs).map(([name, { certificate, key }]) => [
        name,
        { certificate: variable(`${name}-certificate`, certificate), key: variable(`${name}-key`, key) },
      ]);
      const certificates = Certificates.supplied({
        ...Object.fromEntries(hidden),
        serviceAccountKey: variable("sa", "a"),
      });
      new VirtualCluster(stack, "third", { host, certificates });
    };
    const search = { certificates: Certificates.fromSecrets({ namespace: "keys", name: "search" }) };
    const reasons = await refusal(deployment.synth(code({ search, more })).plan());
    expect(reasons).toContain("cluster.key is not the key of its certificate.");
    expect(reasons).toContain("etcd.certificate is not a CA's");
    expect(reasons).toContain("proxy.certificate has expired.");
    expect(reasons).toContain("serviceAccountKey holds no RSA or ECDSA private key.");
    expect(reasons).toContain("the Secret keys/search-etcd is missing");
  });
});

describe("a default that has changed moves no deployed cluster", () => {
  test("where the code names no version, the plan stops with the line to write", async () => {
    const said = await refusal(plan({ search: { kubernetesVersion: undefined } }));
    expect(said).toContain(
      "edits/search: the code names no kubernetesVersion, so this deploy would change it from 1.33 to the default, " +
        `1.36. To keep it, write kubernetesVersion: "1.33" in the cluster's props.`,
    );
    expect(said).not.toContain("skip a minor version");
  });

  test("on vCluster and from a file, whose line then leaves the plan empty", async () => {
    const path = vclusterYaml("privateNodes: { enabled: true }");
    // The namespace carries the record, and all else waits for it.
    let target = "";
    const made = (props: Props) => (stack) => {
      const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
      const { namespace } = VirtualCluster.fromVClusterYaml(stack, "imported", { host, path, ...props });
      target = `-target=kubernetes_namespace_v1.${namespace.resource.friendlyUniqueId}`;
    };
    const imported = sandbox.stack(made({ kubernetesVersion: "1.34" }), "imported");
    await imported.apply(target);
    try {
      expect(await refusal(imported.synth(made({})).plan(target))).toContain(
        `from 1.34 to the default, 1.36. To keep it, write version: v1.34.3 under controlPlane.distro.k8s in ${basename(path)}.`,
      );
      writeFileSync(path, "controlPlane: { distro: { k8s: { version: v1.34.3 } } }\nprivateNodes: { enabled: true }");
      expect(await imported.synth(made({})).plan(target)).toEqual([]);
    } finally {
      await imported.destroy();
    }
  });

  test("a record that is older than a setting stands for its earlier default", async () => {
    const settings = {
      shiny: { named: false, value: true },
      chosen: { named: true, value: true },
      unchanged: { named: false, value: false },
    };
    const more = (stack, host) => {
      const added = new VirtualCluster(stack, "third", { host });
      for (const { namespace } of [stack.node.findChild("payments"), added]) {
        for (const [name, setting] of Object.entries(settings)) {
          const fix = (deployed) => `Write ${name}: ${deployed}.`;
          ClusterRecord.of(namespace).hold(name, { ...setting, unrecorded: false, fix });
        }
      }
    };
    const said = await refusal(deployment.synth(code({ more })).plan());
    expect(said).toMatch(
      /edits\/payments: the code names no shiny, .* from false to the default, true. Write shiny: false/,
    );
    expect(said).not.toMatch(/edits\/third:|names no (chosen|unchanged)/);
  });
});

describe("deletion", () => {
  test("protection stops a destroy, and the cluster's removal from the code", async () => {
    expect(await refusal(plan({}, "-destroy"))).toContain("lifecycle.prevent_destroy");
    expect(await refusal(plan({ search: false }))).toContain(
      "would delete the cluster edits/search, which has deletionProtection.",
    );
  });

  test("no other guard stops a destroy, which leaves no namespace and no volume", async () => {
    const payments = { podCidr: "10.200.0.0/16", kubernetesVersion: "1.33", highAvailability: true } as const;
    await deployment
      .synth(code({ paymentsId: "billing", payments, search: { ...payments, deletionProtection: false } }))
      .destroy();
    expect(await deployment.state()).toEqual([]);
    expect((await sandbox.get("namespaces", "--selector=virtual-clusters/cluster")).items).toEqual([]);
    expect((await sandbox.get("persistentvolumes")).items).toEqual([]);
  });
});
