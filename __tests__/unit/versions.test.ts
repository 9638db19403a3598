/** Which Kubernetes versions a cluster takes, and that each reaches every part of it. */
import { TerraformVariable } from "cdktf";
import { ControlPlane, SharedCluster, VirtualCluster, type VirtualClusterProps } from "cdktf-virtual-clusters";
import { KUBERNETES_RELEASES } from "../../lib/contracts/versions";
import { synth, testStack } from "../support/synth";
import { valuesOf, vcluster, vclusterYaml } from "../support/vcluster";

type Props = Partial<VirtualClusterProps>;

const POOL = { instanceTypes: ["t3.large"] };
const handoff = require("../../examples/cross-account/handoff.json");

function cluster(props: Props) {
  const { stack, host } = testStack();
  return { stack, cluster: new VirtualCluster(stack, "demo", { host, ...props }) };
}

function fromFile(tag: string, props: Props = {}) {
  const { stack, host } = testStack();
  const path = vclusterYaml(`controlPlane: { distro: { k8s: { version: ${tag} } } }\nprivateNodes: { enabled: true }`);
  return { stack, cluster: VirtualCluster.fromVClusterYaml(stack, "demo", { host, path, ...props }) };
}

/** The releases of Kubernetes that a stack's images and downloads are of, once it has a pool. */
function releases({ stack, cluster }: { stack; cluster: Pick<VirtualCluster, "addNodePool"> }) {
  cluster.addNodePool("general", POOL);
  const found = JSON.stringify(synth(stack)).matchAll(/(kube-[a-z-]+):v([\d.]+)|v([\d.]+)\/bin\/linux\/amd64\/(\w+)/g);
  return new Set([...found].map(([, image, tag, release, file]) => `${image ?? file} ${tag ?? release}`));
}

const NODES = ["kubelet", "kubeadm"];
const ALL = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", ...NODES];
const each = (programs: string[], release: string) => new Set(programs.map((program) => `${program} ${release}`));

describe("one version is for the control plane and the nodes", () => {
  test.each([
    [undefined, "1.36.4"],
    ...Object.entries(KUBERNETES_RELEASES).map(([minor, { version }]) => [minor, version]),
    ["1.35.0", "1.35.0"],
    ["1.36.11", "1.36.11"],
  ])("%s runs %s", (kubernetesVersion: any, release) => {
    expect(releases(cluster({ kubernetesVersion }))).toEqual(each(ALL, release));
  });

  test("on vCluster", () => {
    const made = vcluster({}, { kubernetesVersion: "1.35.9" });
    expect(valuesOf(made)).toContain('"tag":"v1.35.9"');
    expect(releases(cluster({ kubernetesVersion: "1.35.9", controlPlane: ControlPlane.vcluster() }))).toEqual(
      each(NODES, "1.35.9"),
    );
  });

  test("through a handoff", () => {
    const shared = cluster({ kubernetesVersion: "1.36.11", sharedWith: { account: handoff.account } });
    const { kubernetesVersion } = shared.cluster.handoff as any;
    const { stack } = testStack();
    const team = new SharedCluster(stack, "team", { handoff: { ...handoff, kubernetesVersion } });
    expect(releases({ stack, cluster: team })).toEqual(each(NODES, "1.36.11"));
  });

  test("from a vcluster.yaml, whose release may narrow the props' minor version", () => {
    const controlPlane = ControlPlane.nested();
    expect(releases(fromFile("v1.35.9"))).toEqual(each(NODES, "1.35.9"));
    expect(releases(fromFile("v1.35.9", { controlPlane, kubernetesVersion: "1.35" }))).toEqual(each(ALL, "1.35.9"));
    for (const kubernetesVersion of ["1.36", "1.35.1"] as const) {
      expect(() => fromFile("v1.35.10", { kubernetesVersion })).toThrow('makes kubernetesVersion "1.35.10", but the');
    }
    expect(() => fromFile("v1.35.9-fips", { controlPlane })).toThrow('only vCluster has. Write "v1.35.9"');
  });
});

test.each(["1.32", "1.38.0", "v1.36.4", "1.36.04", "1.36.4-rc.1", "1.36.", "1.36.4\n", "1", ""])(
  "%j is refused",
  (kubernetesVersion: any) => {
    expect(() => cluster({ kubernetesVersion })).toThrow("Give one of 1.33, 1.34, 1.35, 1.36, 1.37, or a patch");
    expect(() => new SharedCluster(testStack().stack, "team", { handoff: { ...handoff, kubernetesVersion } })).toThrow(
      "kubernetesVersion: not a version that this release",
    );
  },
);

test("a pool may be three minor versions behind, or at a later patch release", () => {
  const made = cluster({ kubernetesVersion: "1.37.1" }).cluster;
  made.addNodePool("held", { ...POOL, kubernetesVersion: "1.34" });
  made.addNodePool("patched", { ...POOL, kubernetesVersion: "1.37.2" });
  expect(() => made.addNodePool("old", { ...POOL, kubernetesVersion: "1.33" })).toThrow("4 minor versions behind");
});

describe("an image cannot run another version", () => {
  const override = (kubernetesVersion, image, component = "apiServer") =>
    cluster({ kubernetesVersion, images: { overrides: { [component]: image } } });

  test.each(["apiServer", "controllerManager", "scheduler", "kubeProxy"])("%s", (component) => {
    expect(() => override("1.35", "own/image:v1.36.4", component)).toThrow(
      `images.overrides.${component} is Kubernetes 1.36.4, but the cluster and its nodes run 1.35. Write kubernetesVersion: "1.36.4"`,
    );
  });

  test("with a patch release named, no other patch release passes", () => {
    expect(() => override("1.36.1", "own/image:v1.36.11")).toThrow("is Kubernetes 1.36.11");
  });

  test.each(["own/image", "own/image:latest", "own/image:v1.36", "own:1.36.4/image", "own/image@sha256:1.36.4"])(
    "%s tells no version",
    (image) => expect(() => override("1.36", image)).toThrow("has no tag that tells its Kubernetes version"),
  );

  test("a registry may be a variable and a digest may follow the tag, which must be a literal", () => {
    const { stack, host } = testStack();
    const variable = new TerraformVariable(stack, "it", {}).stringValue;
    const add = (id, apiServer) => new VirtualCluster(stack, id, { host, images: { overrides: { apiServer } } });
    add("known", `${variable}:5000/own:v1.36.9-fips@sha256:abc`);
    expect(JSON.stringify(synth(stack))).toContain("${var.it}:5000/own:v1.36.9-fips@sha256:abc");
    expect(() => add("unknown", variable)).toThrow("has no tag that tells");
  });

  test("nor can vCluster's", () => {
    const withImage = (image, kubernetesVersion) =>
      vcluster({ values: { controlPlane: { distro: { k8s: { image } } } } }, { kubernetesVersion });
    expect(valuesOf(withImage({ tag: "v1.35.2" }, "1.35"))).toContain('"tag":"v1.35.2"');
    for (const tag of ["", null]) expect(valuesOf(withImage({ tag }, "1.35"))).toContain('"tag":"v1.35.8"');
    expect(() => withImage({ tag: "v1.35.11" }, "1.35.1")).toThrow('set kubernetesVersion to "1.35.11"');
    const variable = new TerraformVariable(testStack().stack, "it", {});
    expect(() => withImage({ tag: variable.stringValue }, "1.35")).toThrow("a value that only Terraform knows");
    expect(() => withImage(variable.value, "1.35")).toThrow("k8s.image is needed at synth");
  });
});

test("the pinned vCluster refuses a Kubernetes that it does not support, and another chart decides for itself", () => {
  expect(() => vcluster({}, { kubernetesVersion: "1.37" })).toThrow("0.36.1 supports only 1.33, 1.34, 1.35, 1.36.");
  expect(() => fromFile("v1.37.3")).toThrow(/supports only.*\n.*kubernetesVersion comes from .*vcluster.yaml:1/);
  expect(valuesOf(vcluster({ chart: { version: "0.38.0" } }, { kubernetesVersion: "1.37" }))).toContain("v1.37.3");
});

describe("the end of support", () => {
  afterEach(() => jest.useRealTimers());

  function warnings(day: string, build: () => { node }) {
    jest.useFakeTimers({ now: new Date(`${day}T12:00:00Z`) });
    return build()
      .node.findAll()
      .flatMap(({ node }) => node.metadata.filter(({ type }) => type === "@cdktf/warn").map(({ data }) => data));
  }

  test("a cluster warns once, from the day after", () => {
    const build = () => cluster({ kubernetesVersion: "1.34.1" }).cluster.addNodePool("a", POOL).node.root;
    expect(warnings("2026-10-27", build)).toEqual([]);
    expect(warnings("2026-10-28", build)).toEqual([expect.stringContaining("Kubernetes 1.34 ended on 2026-10-27")]);
  });

  test("so do a pool that is held back, and a team's stack", () => {
    const held = () => cluster({}).cluster.addNodePool("a", { ...POOL, kubernetesVersion: "1.33" }).node.root;
    const team = () =>
      new SharedCluster(testStack().stack, "team", { handoff: { ...handoff, kubernetesVersion: "1.33" } });
    for (const build of [held, team]) {
      expect(warnings("2027-01-02", build)).toEqual([expect.stringContaining("Kubernetes 1.33 ended")]);
    }
  });
});
