/** The sandbox's tests have the real provider take these blocks. These are the cases that no deployed object has. */
import { providerBlocks, resourceType } from "../../lib/kubernetes/provider-blocks";

test("keys that are data stay as they are, even where a field has the same name", () => {
  const labels = { volumeMounts: "a", "example.org/camelCase": "b" };
  const blocks = providerBlocks({
    apiVersion: "v1",
    kind: "Service",
    metadata: { labels },
    spec: { selector: labels, clusterIP: "None" },
  });
  expect(blocks).toEqual({ metadata: { labels }, spec: { selector: labels, cluster_ip: "None" } });
});

test("a Secret's text and its base64 go to the arguments that mean the same", () => {
  const secret = { apiVersion: "v1", kind: "Secret", stringData: { a: "text" }, data: { b: "AA==" } } as const;
  expect([resourceType(secret), providerBlocks(secret)]).toEqual([
    "kubernetes_secret_v1",
    { data: { a: "text" }, binary_data: { b: "AA==" } },
  ]);
});

test("a field that the provider may lack is passed on, for Terraform to refuse", () => {
  expect(providerBlocks({ apiVersion: "v1", kind: "Service", spec: { trafficDistribution: "PreferClose" } })).toEqual({
    spec: { traffic_distribution: "PreferClose" },
  });
});
