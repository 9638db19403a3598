import { Annotations, type ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import type { IControlPlane } from "../../control-plane/types";
import { integerProblem, refuse, requireLiterals } from "../../core/errors";
import type { KubernetesObject, Mountable } from "../../core/kubernetes";
import { dependOn } from "../../core/ordering";
import { serviceAccount } from "../../core/rbac";
import { expr, json } from "../../core/terraform";
import type { Images } from "../../core/versions";
import type { HostNamespace } from "../../host/host-namespace";
import { Deployment } from "../../host/workload";
import type { Role } from "../../identity/role";
import { hostAccess } from "./host-access";
import { ObjectList } from "./object-list";
import { Program } from "./program";
import { PublishedSecret, type PublishedSecretOptions } from "./published-secret";
import {
  CONTROLLER_SECRET,
  type ChoreName,
  type ChoreSettings,
  type KeeperSettings,
  type KubeconfigsSettings,
  type SecretLocation,
  controllerFiles,
} from "./settings";

const NAME = "keeper";
const SETTINGS_FOLDER = "/etc/keeper";
const HEALTH_PORT = 8080;
const HOUR = 3600;

export interface KeeperOptions {
  /**
   * Objects to keep in the cluster. They are applied, updated, and deleted once no longer listed.
   * @default - none
   */
  readonly manifests?: readonly KubernetesObject[];
  /**
   * How long a join token lasts, up to a day. The next one is published halfway through.
   * @default 86400
   */
  readonly joinTokenLifetimeSeconds?: number;
}

export interface KeeperProps extends KeeperOptions {
  readonly namespace: HostNamespace;
  readonly controlPlane: IControlPlane;
  readonly images: Pick<Images, "keeper">;
  /** The endpoint's URL, for the admin kubeconfig. */
  readonly url: string;
  /** The region of the cluster's nodes, where its secrets go. */
  readonly region: string;
}

export interface KubeconfigOptions extends PublishedSecretOptions {
  /**
   * The URL at which its readers reach the API.
   * @default - the endpoint's
   */
  readonly server?: string;
  /** @default "cluster-admin" */
  readonly clusterRole?: string;
}

/** A volume with a kubeconfig in it. */
export interface ControllerKubeconfig extends Mountable {
  /** The kubeconfig's name in the volume. */
  readonly file: string;
}

/** The pod on the host that does what must happen inside a running cluster. */
export class Keeper extends Construct {
  public readonly deployment: Deployment;
  public readonly program: Program;
  /** What the cluster's own nodes join with. */
  public readonly joinSecret: PublishedSecret;
  /** An administrator's kubeconfig. */
  public readonly kubeconfig: PublishedSecret;
  /** Complete once every chore has succeeded with the current settings. */
  public readonly ready: ITerraformDependable;
  private readonly objects = new ObjectList(this);
  private readonly joinSecrets: SecretLocation[] = [];
  private readonly kubeconfigs: KubeconfigsSettings[number][] = [];
  private readonly controllers: string[] = [];
  private readonly chores: Partial<ChoreSettings>;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: KeeperProps,
  ) {
    super(scope, id);
    const { namespace, controlPlane, manifests = [], joinTokenLifetimeSeconds = 24 * HOUR } = props;
    requireLiterals(this, { joinTokenLifetimeSeconds });
    refuse(this, [
      integerProblem("joinTokenLifetimeSeconds", joinTokenLifetimeSeconds, 30, 24 * HOUR),
      !Array.isArray(manifests) && "manifests is not a list. Give a list of Kubernetes objects.",
    ]);
    if (joinTokenLifetimeSeconds < HOUR) {
      Annotations.of(this).addWarning(
        "joinTokenLifetimeSeconds is under an hour, which suits only a short trial: Secrets Manager takes about 100 values of a secret a day.",
      );
    }

    this.program = new Program(this, namespace, props.images.keeper, controlPlane.admin);
    this.chores = {
      objects: { file: `${SETTINGS_FOLDER}/objects` },
      joinSecrets: { tokenLifetimeSeconds: joinTokenLifetimeSeconds, secrets: this.joinSecrets },
      kubeconfigs: this.kubeconfigs,
      controllerAccess: this.controllers,
    };
    const settings: KeeperSettings = {
      version: 1,
      clusterName: namespace.name,
      admin: this.program.adminFiles,
      hostTokenFolder: "/var/run/secrets/kubernetes.io/serviceaccount",
      listen: { port: HEALTH_PORT },
      chores: this.chores,
    };
    const files = { "settings.json": json(settings), objects: expr`base64gzip(jsonencode(${this.objects.items}))` };
    const container = this.program.container(NAME, ["keep", `${SETTINGS_FOLDER}/settings.json`], {
      settings: SETTINGS_FOLDER,
    });
    this.deployment = new Deployment(this, "pod", {
      namespace,
      name: NAME,
      aws: true,
      hostToken: true,
      singleton: true,
      containers: [{ ...container, readiness: { path: "/readyz", port: HEALTH_PORT } }],
      // A Secret, since users' objects may be Secrets.
      volumes: { ...this.program.volumes, settings: namespace.addSecret(this, NAME, files) },
      dependsOn: [...controlPlane.ready, ...hostAccess(this, namespace, NAME)],
    });
    this.ready = this.deployment.resource;

    this.joinSecret = this.addJoinSecret("nodes");
    this.kubeconfig = this.addKubeconfig("admin");
    this.addObjects(controlPlane.objects);
    this.addManifests(manifests);
  }

  /** The keeper's IAM role, for a chore's grants. */
  public get role(): Role {
    return this.deployment.role;
  }

  /** Applies objects that a part of the library needs in the cluster. */
  public addObjects(objects: readonly KubernetesObject[]): void {
    this.objects.add(objects);
  }

  /** Applies a user's objects. */
  public addManifests(manifests: readonly KubernetesObject[]): void {
    this.objects.add(manifests);
  }

  /** Publishes one more join secret, with tokens of its own. Removing it deletes them. */
  public addJoinSecret(name: string, options: PublishedSecretOptions = {}): PublishedSecret {
    const secret = this.publish("join", name, options);
    this.joinSecrets.push({ name, secretArn: secret.secretArn, region: secret.region });
    return secret;
  }

  /** Publishes one more kubeconfig, for a service account of its own. Removing it revokes every copy. */
  public addKubeconfig(name: string, options: KubeconfigOptions = {}): PublishedSecret {
    const { server = this.props.url, clusterRole = "cluster-admin" } = options;
    const secret = this.publish("kubeconfig", name, options);
    this.kubeconfigs.push({ name, secretArn: secret.secretArn, region: secret.region, server, clusterRole });
    return secret;
  }

  /** Makes a service account in `kube-system`, and a kubeconfig with which a pod on the host acts as it. */
  public controllerKubeconfig(account: string): ControllerKubeconfig {
    this.addObjects([serviceAccount(account)]);
    if (!this.controllers.includes(account)) this.controllers.push(account);
    const { kubeconfig, token } = controllerFiles(account);
    return {
      kind: "Secret",
      name: CONTROLLER_SECRET,
      keys: [kubeconfig, token],
      file: kubeconfig,
      resource: this.ready,
    };
  }

  /** Turns a chore on. Its settings are read at synth, so a list in them may still grow. */
  public addChore<Name extends ChoreName>(
    name: Name,
    settings: ChoreSettings[Name],
    dependsOn: readonly ITerraformDependable[] = [],
  ): void {
    refuse(this, [name in this.chores && `the chore "${name}" is on already. Add it once.`]);
    Object.assign(this.chores, { [name]: settings });
    dependOn(this.deployment.resource, dependsOn);
  }

  private publish(kind: "join" | "kubeconfig", name: string, options: PublishedSecretOptions): PublishedSecret {
    const id = `${kind}-${name}`;
    requireLiterals(this, { [`a ${kind} secret's name`]: name });
    refuse(this, [
      !/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(name) &&
        `a ${kind} secret is named "${name}". Use up to 63 lowercase letters, digits and inner hyphens.`,
      this.node.tryFindChild(id) && `there is a ${kind} secret named "${name}" already. Choose another name.`,
    ]);
    const { namespace, region } = this.props;
    const place = { clusterName: namespace.name, kind, name, region: options.region ?? region };
    return new PublishedSecret(this, id, { ...options, ...place, writer: this.role });
  }
}
