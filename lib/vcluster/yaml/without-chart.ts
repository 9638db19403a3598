/** What an engine with no chart can do of a file's remaining values. It must refuse all else. */
import { hasContent, leaves, valueAt } from "../../core/value-path";
import { releaseInTag } from "../../core/version-checks";
import type { NodeOptions, Taint } from "../../nodes/node-options";
import { REPLICAS, VERSION_PATHS } from "../engine/layout";
import type { SettingsReader } from "./settings-reader";

const JOIN = "privateNodes.joinNode";

/** Switches that may be off, because such an engine has nothing of the kind. */
const NEVER_THERE = [
  /^(sync|integrations|telemetry)\./,
  /^deploy\.(localPathProvisioner|metallb|ingressNginx|metricsServer)\./,
  /^privateNodes\.(vpn|daemon|autoUpgrade)\./,
  /^controlPlane\.(ingress|tlsRoute|serviceMonitor|hostPathMapper|backingStore|coredns\.embedded)\b/,
  /^controlPlane\.advanced\.(cloudControllerManager|registry|kubeVip|virtualScheduler)\./,
];
/** Switches that may be on, because it always has that. */
const ALWAYS_THERE = [
  /^controlPlane\.(distro\.k8s(\.\w+)?|coredns|service|backingStore\.etcd\.(embedded|deploy))\.enabled$/,
  /^(controlPlane\.advanced\.konnectivity\.\w+|deploy\.kubeProxy|policies\.networkPolicy)\.enabled$/,
];

/** Gives what the file says of every node of its pools. */
export function readWithoutChart(reader: SettingsReader, hasPools: boolean): NodeOptions {
  const count = reader.take<number>(REPLICAS);
  reader.set("highAvailability", count === undefined ? undefined : count > 1, REPLICAS);
  const corefile = "controlPlane.coredns.overwriteConfig";
  reader.set("dns.corefile", reader.take(corefile), corefile);

  for (const path of VERSION_PATHS) {
    const tag = reader.take<string>(path) ?? "";
    const release = releaseInTag(tag);
    const special = release !== undefined && tag.startsWith("v") && tag !== `v${release}`;
    reader.refuse(path, special && `is "${tag}", a build that only vCluster has. Write "v${release}".`);
  }

  const nodes = hasPools ? readNodeOptions(reader) : {};
  for (const path of leaves(reader.values)) {
    const value = valueAt(reader.values, path);
    const moot = value === true ? ALWAYS_THERE : value === false ? NEVER_THERE : [];
    if (hasContent(value) && !moot.some((pattern) => pattern.test(path.join(".")))) {
      reader.refuse(path, "is a setting that only vCluster has. Remove it, or use ControlPlane.vcluster().");
    }
  }
  return nodes;
}

function readNodeOptions(reader: SettingsReader): NodeOptions {
  const flags = reader.take<{ name?: string; value?: string }[]>(`${JOIN}.nodeRegistration.kubeletExtraArgs`);
  return {
    kubelet: reader.take<NodeOptions["kubelet"]>("privateNodes.kubelet.config"),
    kubeletFlags: flags && Object.fromEntries(flags.map(({ name = "", value = "" }) => [name, value])),
    taints: reader.take<Taint[]>(`${JOIN}.nodeRegistration.taints`),
    preInstallCommands: reader.take<string[]>(`${JOIN}.preInstallCommands`),
    preJoinCommands: reader.take<string[]>(`${JOIN}.preJoinCommands`),
    postJoinCommands: reader.take<string[]>(`${JOIN}.postJoinCommands`),
  };
}
