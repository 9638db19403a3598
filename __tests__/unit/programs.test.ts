import { DEFAULT_KUBERNETES_VERSION, NODE_SOFTWARE, pinnedImages } from "../../lib/contracts/versions";
import { nearest } from "../../programs/sandbox/boot/programs";
import { kubernetesIn, moduleNames, pinsOf } from "../../programs/sandbox/source/build";

const tag = (image: string) => /:v?(\d+\.\d+\.\d+)/.exec(image)![1];
const images = pinnedImages(DEFAULT_KUBERNETES_VERSION);
const releases = moduleNames().flatMap((name) => kubernetesIn(name) ?? []);
const moduleFor = (version) => `kubernetes-${nearest(version, releases)}`;

test.each([
  ["etcd", "go.etcd.io/etcd/server/v3", tag(images.etcd)],
  ["coredns", "github.com/coredns/coredns", tag(images.coreDns)],
  ["flannel", "github.com/flannel-io/flannel", tag(images.flannel)],
  ["containerd", "github.com/containerd/containerd/v2", NODE_SOFTWARE.containerd],
  ["runc", "github.com/opencontainers/runc", NODE_SOFTWARE.runc],
  ["cni-plugins", "github.com/containernetworking/plugins", NODE_SOFTWARE.cniPlugins],
  [moduleFor(DEFAULT_KUBERNETES_VERSION), "sigs.k8s.io/apiserver-network-proxy", tag(images.konnectivityServer)],
])("the sandbox's module %s builds %s at the version that clusters run, %s", (name, path, version) => {
  expect(pinsOf(name)).toContain(`\t${path} v${version} `);
});

// Not every release of its module has an image, nor can every one be had as a module.
test.each(["1.35", "1.36", "1.37"] as const)("Kubernetes %s is built with a cloud controller of its own", (minor) => {
  expect(pinsOf(moduleFor(minor))).toContain(`\tk8s.io/cloud-provider-aws v${minor}.`);
});

test.each(releases)("the module of Kubernetes %s has its name, and its siblings of the same release", (release) => {
  const siblings = pinsOf(`kubernetes-${release}`).match(/(?<==> \S+ )v\S+/g);
  expect(new Set(siblings)).toEqual(new Set([release.replace(/^1\./, "v0.")]));
});

test.each([
  ["1.36.3", "1.36.3"],
  ["1.36.7", "1.36.8"],
  ["1.36.40", "1.36.8"],
  ["1.37.0", "1.37.3"],
] as const)("%s is played by %s", (version, release) => {
  expect(nearest(version, ["1.35.11", "1.36.3", "1.36.8", "1.37.3"])).toBe(release);
});
