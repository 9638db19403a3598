// oxlint-disable jest/no-export -- these checks share the deploy of the test file that calls them
/** Every flow of every pod on the host. Each must come out the same by Kubernetes' rules and by the VPC CNI's. */
import { PodFlows, standInPod } from "../../support/pod-flows";
import type { TestSandbox } from "../../support/sandbox";

/** A range of the host's VPC that is not a private one. */
export const PUBLIC_VPC_RANGE = "44.10.0.0/16";

const CONTROLLERS = ["autoscaler", "cloud-controller", "ebs-csi"];
const KEEPERS = ["keeper", "keeper-verdict", "teardown-unfinished--run-virtual-clusters-sweep"];
const AWS = ["AWS", "a VPC endpoint of AWS", "the Pod Identity agent", "the host's API"];
const each = (workloads: string[], needs: string[]) => Object.fromEntries(workloads.map((name) => [name, needs]));

/** What each workload dials besides DNS. A workload that is missing here fails a test. */
const NEEDS = {
  nested: {
    etcd: ["an etcd peer"],
    "api-server": ["etcd", "the API", "the tunnel", "a webhook on the internet"],
    ...each(["controller-manager", "scheduler", "konnectivity"], ["the API"]),
    ...each([...KEEPERS, ...CONTROLLERS], ["the API", ...AWS]),
    keeper: ["the API", "etcd", ...AWS],
    ...each(["backup", "restore"], ["etcd", ...AWS]),
    renewals: ["the host's API"],
  },
  vcluster: {
    vcluster: ["the host's API", "the Platform", "AWS"],
    "vcluster-snapshot": ["the host's API", "AWS"],
    ...each([...KEEPERS, ...CONTROLLERS], ["the API", ...AWS]),
    backup: AWS,
  },
};
type Engine = keyof typeof NEEDS;

export function describePodFlows(sandbox: TestSandbox, names: () => Record<Engine | "neighbour" | "noEks", string>) {
  describe("pods' flows", () => {
    let flows: PodFlows;

    beforeAll(async () => {
      const labels = { "k8s-app": "kube-dns" };
      const dns = { clusterIP: "172.20.0.10", selector: labels, ports: [{ port: 53, targetPort: 53 }] };
      flows = await PodFlows.of(
        sandbox,
        [
          standInPod("kube-system", "coredns", labels),
          standInPod("default", "prometheus", {}),
          // `vcluster restore` starts this one.
          standInPod(names().vcluster, "vcluster-snapshot", { app: "vcluster-snapshot" }),
        ],
        [{ metadata: { namespace: "kube-system", name: "dns" }, spec: dns }],
      );
    });

    const pod = (engine: Engine, workload: string, port?: number) =>
      flows.pod(names()[engine], workload === "vcluster" ? names().vcluster : workload, port);
    const hostApi = (port: number) => ({
      address: "10.100.128.20",
      port,
      dialled: { address: "172.20.0.1", port: 443 },
    });
    const places = (engine: Engine) => ({
      "the API": () =>
        engine === "nested"
          ? flows.service(names().nested, "api-server", 6443)
          : flows.service(names().vcluster, names().vcluster, 443),
      "the tunnel": () => flows.service(names().nested, "konnectivity", 8090),
      etcd: () => flows.service(names().nested, "etcd", 2379),
      "an etcd peer": () => flows.service(names().nested, "etcd", 2380),
      AWS: () => ({ address: "52.94.0.10", port: 443 }),
      "a VPC endpoint of AWS": () => ({ address: "10.100.129.5", port: 443 }),
      "the Pod Identity agent": () => ({ address: "169.254.170.23", port: 80 }),
      "the host's API": () => hostApi(443),
      "the Platform": () => flows.service("vcluster-platform", "loft", 443),
      "a webhook on the internet": () => ({ address: "203.0.113.9", port: 443 }),
    });
    const PASSES = { kubernetes: "passes", agent: "passes" };
    const STOPS = { kubernetes: "stops", agent: "stops" };

    describe.each(["nested", "vcluster"] as const)("on the engine %s", (engine) => {
      test("every workload is judged", () => {
        const found = flows.workloadsIn(names()[engine]).map((it) => (it === names().vcluster ? "vcluster" : it));
        expect(found.sort()).toEqual(Object.keys(NEEDS[engine]).sort());
      });

      test.each(Object.entries(NEEDS[engine]))("%s reaches DNS and %j", (workload, needs) => {
        const from = pod(engine, workload);
        const dns = flows.service("kube-system", "dns", 53);
        const verdicts = {
          "DNS by UDP": flows.judge(from, dns, "UDP"),
          "DNS by TCP": flows.judge(from, dns),
          "a DNS cache on the node": flows.judge(from, { address: "169.254.20.10", port: 53 }, "UDP"),
          ...Object.fromEntries(needs.map((need) => [need, flows.judge(from, places(engine)[need]())])),
        };
        expect(verdicts).toEqual(Object.fromEntries(Object.keys(verdicts).map((name) => [name, PASSES])));
      });

      test.each(Object.keys(NEEDS[engine]))("%s is parted from a neighbour and from the node's role", (workload) => {
        const own = pod(engine, workload, 2379);
        const { neighbour } = names();
        expect(flows.judge(own, flows.pod(neighbour, "etcd", 2379))).toEqual(STOPS);
        expect(flows.judge(flows.pod(neighbour, "keeper"), { ...own, port: 443 })).toEqual(STOPS);
        expect(flows.judge(flows.pod("default", "prometheus"), own)).toEqual(STOPS);
        expect(flows.judge(own, { address: "169.254.169.254", port: 80 })).toEqual(STOPS);
      });
    });

    test.each<[string, Engine, string, number, object]>([
      ["the load balancer", "nested", "api-server", 6443, PASSES],
      ["the load balancer", "nested", "konnectivity", 8132, PASSES],
      ["the load balancer", "nested", "konnectivity", 8090, STOPS],
      ["the load balancer", "nested", "etcd", 2379, STOPS],
      ["the load balancer", "vcluster", "vcluster", 8443, PASSES],
      ["the Platform", "vcluster", "vcluster", 8443, PASSES],
      ["the Platform", "nested", "scheduler", 10259, STOPS],
      ["Prometheus", "nested", "api-server", 6443, PASSES],
      ["Prometheus", "nested", "controller-manager", 10257, PASSES],
      ["Prometheus", "nested", "scheduler", 10259, PASSES],
      ["Prometheus", "nested", "etcd", 2381, PASSES],
      ["Prometheus", "nested", "keeper", 8080, PASSES],
      ["Prometheus", "vcluster", "vcluster", 8443, STOPS],
    ])("%s to the %s engine's %s on %d: %j", (source, engine, workload, port, verdict) => {
      const from = {
        // The nested cluster's is internal, and stands among the pods.
        "the load balancer": { address: engine === "nested" ? "10.100.131.9" : "10.100.16.9" },
        "the Platform": flows.pod("vcluster-platform", "loft"),
        Prometheus: flows.pod("default", "prometheus"),
      };
      expect(flows.judge(from[source], pod(engine, workload, port))).toEqual(verdict);
    });

    test("a webhook's URL leads to every public address, and to none of the host's", () => {
      const reached = (address: string) => flows.judge(pod("nested", "api-server"), { address, port: 443 });
      const edges = [
        ["9.255.255.255", "10.0.0.0", "10.255.255.255", "11.0.0.0"],
        ["44.9.255.255", "44.10.0.0", "44.10.255.255", "44.11.0.0"],
        ["100.63.255.255", "100.64.0.0", "100.127.255.255", "100.128.0.0"],
        ["169.253.255.255", "169.254.0.0", "169.254.255.255", "169.255.0.0"],
        ["172.15.255.255", "172.16.0.0", "172.31.255.255", "172.32.0.0"],
        ["192.167.255.255", "192.168.0.0", "192.168.255.255", "192.169.0.0"],
      ];
      for (const addresses of edges) expect(addresses.map(reached)).toEqual([PASSES, STOPS, STOPS, PASSES]);
      expect(["1.1.1.1", "223.255.255.1", "10.101.0.1"].map(reached)).toEqual([PASSES, PASSES, STOPS]);
      expect(flows.judge(pod("nested", "api-server"), hostApi(443))).toEqual(STOPS);
    });

    test("on a host that is not EKS, the keeper reaches the API behind its Service", () => {
      expect(flows.judge(flows.pod(names().noEks, "keeper"), hostApi(6443))).toEqual(PASSES);
    });
  });
}
