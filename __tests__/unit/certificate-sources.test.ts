import { Fn } from "cdktf";
import { Certificates, VirtualCluster } from "cdktf-virtual-clusters";
import { keyPair } from "../support/certificates";
import { resource, resources, synth, testStack } from "../support/synth";

function cluster(certificates: Certificates) {
  const { stack, host } = testStack();
  new VirtualCluster(stack, "payments", { host, certificates });
  return synth(stack);
}

describe("supplied keys", () => {
  const key = Fn.file("/keys/a.pem");
  const supplied = (keys) => () => cluster(Certificates.supplied(keys));

  test("only what is not supplied is generated", async () => {
    const config = supplied({ etcd: { ...(await keyPair("etcd")), key }, serviceAccountKey: key })();
    const generated = ({ "//": { metadata } }) => metadata.path.split("/").at(-1);
    expect(resources(config, "tls_self_signed_cert").map(generated).sort()).toEqual([
      "cluster-ca-certificate",
      "proxy-ca-certificate",
    ]);
    expect(resources(config, "tls_private_key", "service-account")).toEqual([]);
  });

  test("what cannot work is refused at synth, and no message shows a key", async () => {
    const ca = await keyPair("ca");
    const cases: [object, string][] = [
      [{ cluster: ca }, "control-plane/pki: cluster.key is a literal, which would be written into cdk.tf.json"],
      [{ serviceAccountKey: ca.key }, "serviceAccountKey is a literal"],
      [{ cluster: { certificate: ca.certificate + ca.key, key } }, "cluster.certificate holds a private key"],
      [{ etcd: { ...(await keyPair("leaf", { isCA: false })), key } }, "etcd.certificate is not a CA's"],
      [{ proxy: { ...(await keyPair("old", { days: -1 })), key } }, "proxy.certificate has expired."],
      [{ cluster: { certificate: "ca.crt", key } }, "cluster.certificate holds no certificate."],
      [{ ca }, "keys.ca is not a known key. Use one of cluster"],
    ];
    for (const [keys, problem] of cases) {
      expect(supplied(keys)).toThrow(problem);
      expect(supplied(keys)).not.toThrow("BEGIN");
    }
  });
});

describe("cert-manager", () => {
  test("Terraform makes no certificate, and no key but the one that encrypts Secrets", () => {
    const config = cluster(Certificates.certManager());
    expect(Object.keys(config.resource).filter((type) => type.startsWith("tls_"))).toEqual(["tls_private_key"]);
    expect(resource(config, "tls_private_key")["//"].metadata.path).toContain("encryption-seed");
    expect(config.data).not.toHaveProperty("kubernetes_secret_v1");
  });

  test("only with a company's issuer may the renewals pod write a Secret", () => {
    const rules = (options) =>
      resource(cluster(Certificates.certManager(options)), "kubernetes_role_v1", "renewals").rule;
    const writes = (rule) => rule.resources.includes("secrets") && rule.verbs.includes("patch");
    expect(rules({}).filter(writes)).toEqual([]);
    expect(rules({ issuer: { name: "company" } }).filter(writes)).toMatchObject([{ resource_names: ["cluster-ca"] }]);
  });
});

test.each<[Certificates, string]>([
  [Certificates.certManager({ authorityDays: 100 }), "at least three times leafDays"],
  [Certificates.certManager({ leafDays: 0.5 }), "leafDays is 0.5. Give a whole number"],
  [Certificates.certManager({ issuer: { name: "a", kind: "Issuer" } }), "Use a ClusterIssuer."],
  [Certificates.fromSecrets({ namespace: "a", name: "b", only: [] }), "only is empty."],
])("refuses %#", (certificates, problem) => {
  expect(() => cluster(certificates)).toThrow(problem);
});
