import type { Release } from "@cdktf/provider-helm/lib/release";
import { type ITerraformDependable, Lazy, type TerraformResource, Token } from "cdktf";
import { Construct } from "constructs";
import type { NodeForward } from "../../contracts/handoff";
import type { KubernetesObject } from "../../contracts/objects";
import { API_PORT, FORWARDER_ADDRESS } from "../../contracts/ports";
import { adminAccess } from "../../control-plane/admin-access";
import { createPki } from "../../control-plane/pki-host";
import type { Snapshots } from "../../control-plane/snapshots";
import type { AdminAccess, ControlPlaneSettings, IControlPlane, Upkeep } from "../../control-plane/types";
import { refuse, requireLiterals } from "../../core/errors";
import { dependOn } from "../../core/ordering";
import { expr } from "../../core/terraform";
import {
  type LocatedValues,
  type Path,
  type Values,
  explain,
  formatPath,
  merge,
  nest,
  valueAt,
} from "../../core/value-path";
import { release } from "../../host/release";
import type { IHostCluster } from "../../host/types";
import { ClusterRecord } from "../../workloads/cluster-record";
import type { VClusterOptions } from "../options";
import { PlatformLink } from "../platform/link";
import { chartSource } from "./chart";
import { apiServerFlags, defaultValues, fixedValues, kubernetesTag } from "./cluster-values";
import { contradictions } from "./contradictions";
import { imageProblems } from "./images";
import { NODE_SERVICES, nodeServiceProblems } from "./joined-nodes";
import { type Fixed, LISTS, POD_PORT, VERSION_PATHS, podLabels } from "./layout";
import { networkPolicy, restorePolicy } from "./network-policy";
import { ruleProblems } from "./rules";
import { CONTAINER_SECURITY, seed } from "./seed";
import { vclusterSnapshots } from "./snapshots";
import { STORES, storeOf, storeSwitch } from "./stores";

const FORWARD: NodeForward = { address: FORWARDER_ADDRESS, port: 6443, endpointPort: API_PORT };

/** vCluster's chart with Private Nodes, in the cluster's namespace on the host. */
export class VClusterControlPlane extends Construct implements IControlPlane {
  public readonly admin: AdminAccess;
  /** vCluster sets its own cluster up. */
  public readonly objects: readonly KubernetesObject[] = [];
  public readonly upkeep: Upkeep = { chores: {}, hostRules: [] };
  public readonly nodeForwards: readonly NodeForward[] = [FORWARD];
  public readonly ready: readonly ITerraformDependable[];
  public readonly resources: IControlPlane["resources"];
  public readonly snapshots: (scope: Construct) => Snapshots;
  private readonly release: Release;
  private readonly platform: PlatformLink;
  private readonly providers: Values[] = [];

  /** The options' values go over those of `file`. */
  constructor(
    scope: Construct,
    id: string,
    settings: ControlPlaneSettings,
    options: VClusterOptions,
    file?: LocatedValues,
  ) {
    super(scope, id);
    const { namespace, endpoint } = settings;
    const { name } = namespace;
    const fixed: Fixed[] = [
      ...fixedValues(settings, advertisedEndpoint(settings)),
      ["platform.project", options.platform?.project, "Keep just the option platform.project"],
    ];
    const values = this.checkedValues(settings, fixed, options.values ?? {}, file);
    // vCluster would start from an empty store, or not at all.
    ClusterRecord.of(namespace).keep("the backing store", storeOf(values));

    const pki = createPki(this, settings);
    const { secrets, volume, initContainer } = seed(pki, settings.images.keeper, values);
    const platform = (this.platform = new PlatformLink(this, "platform", namespace, options.platform ?? {}, values));
    const lists = {
      [LISTS.names]: [...endpoint.certificateNames, namespace.serviceHost(name), FORWARD.address],
      [LISTS.initContainers]: [initContainer],
      [LISTS.volumes]: [volume],
      [LISTS.flags]: apiServerFlags(settings),
      [LISTS.providers]: this.providers,
    };
    this.release = release(this, "release", {
      host: namespace.host,
      namespace: namespace.reference,
      name,
      ...chartSource(this, options.chart ?? {}, settings.kubernetesVersion),
      values: merge(
        values,
        ...Object.entries(lists).map(([path, ours]) => {
          const theirs = valueAt(values, path);
          return nest(path, theirs ? expr`concat(${ours}, ${theirs})` : ours);
        }),
      ),
      timeout: 900,
    });
    dependOn(this.release, [
      namespace.isolation,
      namespace.addNetworkPolicy(this, "vcluster", networkPolicy(name, platform.platformNamespace, values)),
      ...platform.ready,
      ...secrets.flatMap(({ resource }) => resource ?? []),
      // Konnectivity shares the API's port.
      ...endpoint.addListener("api", {
        port: API_PORT,
        targetPort: POD_PORT,
        podLabels: podLabels(name),
        healthPath: "/readyz",
      }),
    ]);

    this.ready = [this.release];
    this.admin = adminAccess(pki, `https://${namespace.serviceHost(name)}:${API_PORT}`);
    this.snapshots = (parent) =>
      vclusterSnapshots(parent, namespace, name, restorePolicy(platform.platformNamespace, values));
    this.resources = { vcluster: this.release };
    if (platform.onHost) this.registration(namespace.host);
  }

  /** The namespace that the Platform runs in. */
  public get platformNamespace(): string {
    return this.platform.platformNamespace;
  }

  /** Adds an entry to `privateNodes.autoNodes`. It is read at synth, so its lists may still grow. */
  public addProvider(entry: Values, needs: readonly ITerraformDependable[]): void {
    this.providers.push(entry);
    dependOn(this.release, needs);
  }

  /** The cluster's record in the Platform that runs on that host. With it go the nodes launched for the cluster. */
  public registration(platformHost: IHostCluster): TerraformResource {
    return this.platform.registration(platformHost, this.release);
  }

  /** The user's values between our defaults and what the cluster fixes. */
  private checkedValues(settings: ControlPlaneSettings, fixed: Fixed[], own: Values, file?: LocatedValues): Values {
    requireLiterals(this, { values: own });
    const given = merge(file?.values ?? {}, own);
    // What synth decides by cannot be a variable, and nor can a whole section that it reads or writes into.
    const read = ["sync", "platform.apiKey", CONTAINER_SECURITY, ...NODE_SERVICES, ...STORES.map(storeSwitch)];
    const sections = [...read, ...VERSION_PATHS, ...fixed.map(([path]) => path), ...Object.values(LISTS)].flatMap(
      (path) => [...path.matchAll(/\./g)].map(({ index }) => path.slice(0, index)),
    );
    const literals = [...sections, ...read].map((path) => [`values.${path}`, valueAt(given, path)]);
    requireLiterals(this, Object.fromEntries(literals));

    const values = merge(
      defaultValues(settings, given),
      given,
      kubernetesTag(settings, given),
      ...fixed.flatMap(([path, value]) => (value === undefined ? [] : [nest(path, value)])),
    );
    const locate = (path: Path): string =>
      file && valueAt(own, path) === undefined ? file.locate(path) : formatPath(["values", ...path]);
    refuse(this, [
      ...explain([...contradictions(settings, fixed, given), ...ruleProblems(values)], locate),
      ...imageProblems(settings),
    ]);
    this.node.addValidation({ validate: () => explain(nodeServiceProblems(this.node.scope!, values), locate) });
    return values;
  }
}

/**
 * vCluster points the `kubernetes` Service and kube-proxy at this, with the addresses that it has on the host. Nodes
 * behind PrivateLink reach none of those, so where there are any it is the forwarder that every node has.
 */
function advertisedEndpoint({ endpoint }: ControlPlaneSettings): string {
  const produce = (): string =>
    endpoint.commonHostname ? `${endpoint.commonHostname}:${API_PORT}` : `${FORWARD.address}:${FORWARD.port}`;
  return Token.asString(Lazy.anyValue({ produce }));
}
