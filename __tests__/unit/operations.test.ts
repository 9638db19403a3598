import { TerraformVariable } from "cdktf";
import { ControlPlane, VirtualCluster, type VirtualClusterProps } from "cdktf-virtual-clusters";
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

test("high availability spreads three members and two of the rest, each with a budget", () => {
  const config = cluster({ highAvailability: true });
  const etcd = resource(config, "kubernetes_stateful_set_v1").spec;
  const zones = { topology_key: "topology.kubernetes.io/zone", max_skew: 1 };
  expect(etcd.template.spec.topology_spread_constraint[0]).toMatchObject({
    ...zones,
    when_unsatisfiable: "DoNotSchedule",
  });
  for (const name of ["api-server", "controller-manager", "scheduler"]) {
    const { spec } = resource(config, "kubernetes_deployment_v1", `control-plane/${name}`);
    expect(spec.replicas).toBe(2);
    expect(spec.template.spec.topology_spread_constraint[0]).toMatchObject(zones);
    expect(resource(config, "kubernetes_pod_disruption_budget_v1", name).spec.max_unavailable).toBe(1);
  }
  expect(resources(plain, "kubernetes_pod_disruption_budget_v1")).toEqual([]);
});

test("a limit is never below twice the request", () => {
  const config = cluster({ controlPlaneMemoryGiB: 1, ...nested({ apiServerRequests: { cpu: "1", memory: "3Gi" } }) });
  const [{ resources }] = resource(config, "kubernetes_deployment_v1", "api-server").spec.template.spec.container;
  expect(resources.limits).toEqual({ memory: "6Gi" });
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
  expect(ports.map(({ port }) => port)).toEqual([6443, 10257, 10259, 2381, 8080]);
  expect(resource(config, "helm_release", "metrics").values[0]).toContain('"labels":{"a":"b"}');
  expect(resources(plain, "kubernetes_network_policy_v1", "metrics")).toEqual([]);
});

test.each<[Props | ((stack) => Props), string]>([
  [{ deletionProtection: "yes" as any }, 'test/payments: deletionProtection is "yes". Give false or true.'],
  [(stack) => ({ deletionProtection: new TerraformVariable(stack, "on", {}).value }), "needed at synth"],
  [{ controlPlaneMemoryGiB: 0.5 }, "controlPlaneMemoryGiB is 0.5. Give a whole number"],
  [{ cloudController: { securityGroupIds: ["web"] } }, 'securityGroupIds has "web".'],
  [nested({ auditPolicy: { rules: [] } }), "auditPolicy is not a Policy with rules."],
  [nested({ metrics: { prometheusNamespace: "" } }), "prometheusNamespace is empty."],
])("refuses %#", (props, problem) => {
  expect(() => cluster(props)).toThrow(problem);
});
