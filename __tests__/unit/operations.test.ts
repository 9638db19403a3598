import { TerraformVariable } from "cdktf";
import { Certificates, ControlPlane, VirtualCluster, type VirtualClusterProps } from "cdktf-virtual-clusters";
import { generateKeyPairSync } from "node:crypto";
import { newKey } from "../../lib/sandbox/host/cert-manager/signing";
import { keyPair } from "../support/certificates";
import { resource, resources, synth, testStack } from "../support/synth";

type Props = Partial<VirtualClusterProps>;

function cluster(props: Props | ((stack) => Props) = {}) {
  const { stack, host } = testStack();
  new VirtualCluster(stack, "payments", { host, ...(typeof props === "function" ? props(stack) : props) });
  return synth(stack);
}

const nested = (options) => ({ controlPlane: ControlPlane.nested(options) });
const apiServerFlags = (config) =>
  resource(config, "kubernetes_deployment_v1", "api-server").spec.template.spec.container[0].command;
const plain = cluster();

describe("supplied keys", () => {
  const supplied = (keys) => () => cluster({ certificates: Certificates.supplied(keys) });

  test("only what is not supplied is generated", async () => {
    const config = supplied({ etcd: await keyPair("etcd"), serviceAccountKey: newKey("ECDSA") })();
    const generated = ({ "//": { metadata } }) => metadata.path.split("/").at(-1);
    expect(resources(config, "tls_self_signed_cert").map(generated).sort()).toEqual([
      "cluster-ca-certificate",
      "proxy-ca-certificate",
    ]);
    expect(resources(config, "tls_private_key", "service-account")).toEqual([]);
  });

  test("what cannot work is refused at synth, and no message shows a key", async () => {
    const ca = await keyPair("ca");
    const pem = { format: "pem", type: "pkcs8" } as const;
    const locked = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({
      ...pem,
      cipher: "aes-256-cbc",
      passphrase: "secret",
    });
    const cases: [object, string][] = [
      [
        { cluster: { ...ca, key: newKey("ECDSA") } },
        "control-plane/pki: cluster.key is not the key of its certificate.",
      ],
      [{ etcd: await keyPair("leaf", { isCA: false }) }, "etcd.certificate is not a CA's"],
      [{ proxy: await keyPair("old", { days: -1 }) }, "proxy.certificate has expired."],
      [{ cluster: { ...ca, certificate: "ca.crt" } }, "cluster.certificate holds no certificate."],
      [{ cluster: { certificate: ca.key, key: ca.certificate } }, "cluster.key holds no RSA or ECDSA private key."],
      [{ cluster: { ...ca, key: locked } }, "without a passphrase"],
      [{ serviceAccountKey: generateKeyPairSync("ed25519").privateKey.export(pem) }, "serviceAccountKey holds no RSA"],
      [{ ca }, 'a supplied key\'s name is "ca". Use one of "cluster"'],
    ];
    for (const [keys, problem] of cases) {
      expect(supplied(keys)).toThrow(problem);
      expect(supplied(keys)).not.toThrow("BEGIN");
    }
  });
});

describe("cert-manager", () => {
  test("Terraform makes no certificate, and no key but the one that encrypts Secrets", () => {
    const config = cluster({ certificates: Certificates.certManager() });
    expect(Object.keys(config.resource).filter((type) => type.startsWith("tls_"))).toEqual(["tls_private_key"]);
    expect(resource(config, "tls_private_key")["//"].metadata.path).toContain("encryption-seed");
    expect(config.data).not.toHaveProperty("kubernetes_secret_v1");
  });

  test("only with a company's issuer may the renewals pod write a Secret", () => {
    const rules = (options) =>
      resource(cluster({ certificates: Certificates.certManager(options) }), "kubernetes_role_v1", "renewals").rule;
    const writes = (rule) => rule.resources.includes("secrets") && rule.verbs.includes("patch");
    expect(rules({}).filter(writes)).toEqual([]);
    expect(rules({ issuer: { name: "company" } }).filter(writes)).toMatchObject([{ resource_names: ["cluster-ca"] }]);
  });
});

test("high availability spreads three members and two of the rest, each with a budget", () => {
  const config = cluster({ highAvailability: true });
  const etcd = resource(config, "kubernetes_stateful_set_v1").spec;
  const zones = { topology_key: "topology.kubernetes.io/zone", max_skew: 1 };
  expect(etcd.replicas).toBe("3");
  expect(etcd.template.spec.topology_spread_constraint[0]).toMatchObject({
    ...zones,
    when_unsatisfiable: "DoNotSchedule",
  });
  expect(resources(config, "kubernetes_persistent_volume_claim_v1")).toHaveLength(3);
  for (const name of ["api-server", "controller-manager", "scheduler"]) {
    const { spec } = resource(config, "kubernetes_deployment_v1", `control-plane/${name}`);
    expect(spec.replicas).toBe("2");
    expect(spec.template.spec.topology_spread_constraint[0]).toMatchObject(zones);
    expect(resource(config, "kubernetes_pod_disruption_budget_v1", name).spec.max_unavailable).toBe("1");
  }
  expect(resources(plain, "kubernetes_pod_disruption_budget_v1")).toEqual([]);
});

test("the audit log is on unless turned off, and takes a policy", () => {
  expect(apiServerFlags(plain)).toContain("--audit-log-path=-");
  expect(apiServerFlags(cluster(nested({ auditPolicy: false }))).join()).not.toContain("--audit");
  const auditPolicy = { apiVersion: "audit.k8s.io/v1", kind: "Policy", rules: [{ level: "RequestResponse" }] };
  const { data } = resource(cluster(nested({ auditPolicy })), "kubernetes_config_map_v1", "api-server");
  expect(data["audit.json"]).toContain("RequestResponse");
});

test("a user's flag takes the place of ours", () => {
  const flags = apiServerFlags(cluster(nested({ apiServerFlags: { "api-audiences": "a", profiling: "true" } })));
  expect(flags.filter((flag) => /^--(api-audiences|profiling)=/.test(flag))).toEqual([
    "--api-audiences=a",
    "--profiling=true",
  ]);
});

test("metrics open their ports to one namespace, and never etcd's data", () => {
  const config = cluster(
    nested({ metrics: { prometheusNamespace: "monitoring", podMonitor: { labels: { a: "b" } } } }),
  );
  const [{ from, ports }] = resource(config, "kubernetes_network_policy_v1", "metrics").spec.ingress;
  expect(from).toEqual([{ namespace_selector: { match_labels: { "kubernetes.io/metadata.name": "monitoring" } } }]);
  expect(ports.map(({ port }) => port)).toEqual(["6443", "10257", "10259", "2381"]);
  expect(resource(config, "helm_release", "metrics").values[0]).toContain('"labels":{"a":"b"}');
  expect(resources(plain, "kubernetes_network_policy_v1", "metrics")).toEqual([]);
});

test.each<[Props | ((stack) => Props), string]>([
  [{ deletionProtection: "yes" as any }, 'test/payments: deletionProtection is "yes". Use one of true, false.'],
  [(stack) => ({ deletionProtection: new TerraformVariable(stack, "on", {}).value }), "needed at synth"],
  [nested({ auditPolicy: { rules: [] } }), "auditPolicy is not a Policy with rules."],
  [nested({ metrics: {} }), "prometheusNamespace is empty."],
  [{ certificates: Certificates.certManager({ authorityDays: 100 }) }, "at least three times leafDays"],
  [{ certificates: Certificates.certManager({ leafDays: 0.5 }) }, "leafDays is 0.5. Give a whole number"],
  [{ certificates: Certificates.certManager({ issuer: { name: "a", kind: "Issuer" } }) }, "Use a ClusterIssuer."],
  [{ certificates: Certificates.fromSecrets({ namespace: "a", name: "b", only: [] }) }, "only is empty."],
  [{ certificates: Certificates.fromSecrets({ namespace: "a", name: "b", only: ["x" as any] }) }, 'only is "x"'],
])("refuses %#", (props, problem) => {
  expect(() => cluster(props)).toThrow(problem);
});
