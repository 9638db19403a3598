import { ETCD, type EtcdHistory, HISTORY_CONFIG_MAP } from "../../../lib/contracts/etcd";
import type { KubeApi, LiveObject } from "../../shared/kube-api";
import { type HostPod, hostPods } from "../../shared/host-pods";

interface Claim extends LiveObject {
  readonly spec: { readonly resources: { readonly requests: { readonly storage: string } } };
  readonly status: { readonly phase: string };
}

/** etcd's pods and volumes on the host. */
export class EtcdStatefulSet {
  private readonly core: string;
  private readonly scalePath: string;

  constructor(
    private readonly host: KubeApi,
    private readonly namespace: string,
  ) {
    this.core = `/api/v1/namespaces/${namespace}`;
    this.scalePath = `/apis/apps/v1/namespaces/${namespace}/statefulsets/${ETCD}/scale`;
  }

  public pods(): Promise<HostPod[]> {
    return hostPods(this.host, this.namespace, `app.kubernetes.io/name=${ETCD}`);
  }

  public async replicas(): Promise<number> {
    return (await this.host.send<{ spec: { replicas?: number } }>("GET", this.scalePath)).spec.replicas ?? 0;
  }

  public async scale(replicas: number): Promise<void> {
    await this.host.merge(this.scalePath, { spec: { replicas } });
  }

  public async recordData(): Promise<void> {
    const data: EtcdHistory = { hasData: "true" };
    const object = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: HISTORY_CONFIG_MAP }, data };
    await this.host.apply(`${this.core}/configmaps/${HISTORY_CONFIG_MAP}`, object);
  }

  public restart(member: string): Promise<void> {
    return this.host.delete(`${this.core}/pods/${member}`);
  }

  /** The host lets it go once its pod has. */
  public deleteVolume(member: string): Promise<void> {
    return this.host.delete(this.claimPath(member));
  }

  /** A StatefulSet makes its claims at the size that it was first given, and never changes them. */
  public async growVolume(member: string, gibibytes: number): Promise<void> {
    const claim = await this.host.get<Claim>(this.claimPath(member));
    // A size in any other unit is 1Ti, or was set by hand.
    const size = Number(/^(\d+)Gi$/.exec(claim?.spec.resources.requests.storage ?? "")?.[1]);
    if (claim?.status.phase !== "Bound" || !(size < gibibytes)) return;
    await this.host.merge(this.claimPath(member), { spec: { resources: { requests: { storage: `${gibibytes}Gi` } } } });
  }

  private claimPath(member: string): string {
    return `${this.core}/persistentvolumeclaims/data-${member}`;
  }
}
