import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { type GroupBinding, groupBindings } from "../access/groups";
import { Issuer, type IssuerOptions } from "../access/issuer";
import { type ServiceAccountRole, type ServiceAccountRoleOptions, WorkloadIdentity } from "../access/workload-identity";
import type { AgreedRoles } from "../contracts/handoff";
import type { KubernetesVersion } from "../contracts/versions";
import { type OidcOptions, resolveOidc } from "../control-plane/authentication";
import type { ControlPlaneSettings } from "../control-plane/types";
import { ConfigError, refuse, requireLiterals } from "../core/errors";
import type { Keeper } from "../keeper/keeper";
import { Autoscaler, type AutoscalerOptions } from "./autoscaler";
import { CloudController, type CloudControllerOptions } from "./cloud-controller";
import type { Controller, ControllerProps } from "./controller";
import { EbsCsi, type EbsCsiOptions } from "./ebs-csi";

/** How people sign in, and what they may do. */
export interface AccessOptions {
  readonly oidc: OidcOptions;
  /** @default - none, so that someone who signs in may do nothing */
  readonly groups?: readonly GroupBinding[];
}

export interface AddonOptions {
  /**
   * AWS's cloud controller: nodes' addresses and removal, and Services of type LoadBalancer. A change replaces the
   * nodes.
   * @default true
   */
  readonly cloudController?: boolean | CloudControllerOptions;
  /**
   * The EBS CSI driver, with an encrypted gp3 StorageClass as the default.
   * @default true
   */
  readonly ebsCsi?: boolean | EbsCsiOptions;
  /**
   * The cluster-autoscaler, which sizes each pool between its `minSize` and `maxSize` by what pods need.
   * @default true
   */
  readonly autoscaler?: boolean | AutoscalerOptions;
  /**
   * Publishes the cluster's token issuer, so that its service accounts can have IAM roles.
   * @default false
   */
  readonly workloadIdentity?: boolean | IssuerOptions;
  /** @default - only the admin kubeconfig opens the cluster */
  readonly access?: AccessOptions;
}

export interface AddonsProps extends AddonOptions, Omit<ControllerProps, "keeper"> {
  readonly kubernetesVersion: KubernetesVersion;
}

export type EngineSettings = Pick<
  ControlPlaneSettings,
  "cloudController" | "defaultStorageClass" | "serviceAccountIssuer" | "oidc"
>;

/**
 * What makes a cluster work like a managed one. The engine must know of it first, and it needs the keeper, which comes
 * after the engine: so make it, give the engine `engineSettings`, and then call `install`.
 */
export class Addons extends Construct {
  public readonly engineSettings: EngineSettings;
  public readonly issuer?: Issuer;
  public cloudController?: CloudController;
  public ebsCsi?: EbsCsi;
  public autoscaler?: Autoscaler;
  /** This account's trust in the issuer. */
  public workloadIdentity?: WorkloadIdentity;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: AddonsProps,
  ) {
    super(scope, id);
    const { namespace, cloudController = true, ebsCsi = true, autoscaler, workloadIdentity = false, access } = props;
    const defaultClass = optionsOf(ebsCsi)?.defaultClass;
    requireLiterals(scope, { cloudController, ebsCsi, autoscaler, workloadIdentity, access, defaultClass });
    refuse(scope, [
      ...Object.entries({ cloudController, ebsCsi, autoscaler, workloadIdentity }).map(
        ([name, value]) =>
          (typeof value === "string" || typeof value === "number") &&
          `${name} is ${JSON.stringify(value)}. Give true or false.`,
      ),
      access && !access.oidc && "access.oidc is missing. Give the provider that people sign in with.",
    ]);

    const issuer = optionsOf(workloadIdentity);
    const place = { clusterName: namespace.name, region: namespace.host.region };
    this.issuer = issuer && new Issuer(this, "issuer", { ...issuer, ...place });
    this.engineSettings = {
      cloudController: cloudController !== false,
      // With `defaultClass` off the user brings one, so the engine still must not.
      defaultStorageClass: ebsCsi !== false,
      serviceAccountIssuer: this.issuer?.url,
      oidc: access && resolveOidc(scope, access.oidc),
    };
  }

  public install(keeper: Keeper): void {
    const { namespace, images, nodes, access, kubernetesVersion } = this.props;
    const shared = { namespace, images, nodes, keeper };
    const cloud = optionsOf(this.props.cloudController ?? true);
    const ebsCsi = optionsOf(this.props.ebsCsi ?? true);
    const autoscaler = optionsOf(this.props.autoscaler ?? true);
    this.cloudController = cloud && new CloudController(this, "cloud-controller", { ...cloud, ...shared });
    this.ebsCsi = ebsCsi && new EbsCsi(this, "ebs-csi", { ...ebsCsi, ...shared });
    this.autoscaler = autoscaler && new Autoscaler(this, "autoscaler", { ...autoscaler, ...shared, kubernetesVersion });

    if (this.issuer) {
      this.issuer.publishBy(keeper);
      const trust = { issuerUrl: this.issuer.url, region: nodes.region, dependsOn: [keeper.ready] };
      this.workloadIdentity = new WorkloadIdentity(this, "workload-identity", trust);
    }
    const { oidc } = this.engineSettings;
    if (oidc) keeper.addObjects(groupBindings(this.node.scope!, oidc.prefix, access?.groups ?? []));
  }

  /** Complete once the controllers run. It covers their roles and policies, so what depends on it is destroyed first. */
  public get ready(): ITerraformDependable[] {
    return this.controllers.map(({ deployment }) => deployment.resource);
  }

  /** For nodes in another account: what that account's `ControllerRoles` needs. */
  public get agreedRoles(): AgreedRoles {
    return Object.fromEntries(this.controllers.map(({ name, agreedRole }) => [name, agreedRole]));
  }

  /** Gives a service account in the cluster an IAM role, with no permissions yet. */
  public addServiceAccountRole(id: string, options: ServiceAccountRoleOptions): ServiceAccountRole {
    if (this.workloadIdentity) return this.workloadIdentity.addRole(id, options);
    throw new ConfigError(
      this.node.scope!,
      `the role "${id}" needs the cluster's issuer to be published. Set workloadIdentity: true.`,
    );
  }

  private get controllers(): Controller[] {
    return [this.cloudController, this.ebsCsi, this.autoscaler].filter((it) => it !== undefined);
  }
}

/** The options behind a switch, if it is on. */
function optionsOf<Options extends object>(value: boolean | Options): Partial<Options> | undefined {
  return value === true ? {} : value || undefined;
}
