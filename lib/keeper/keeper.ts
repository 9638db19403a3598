import { Annotations, type ITerraformDependable, type TerraformResource } from "cdktf";
import { Construct } from "constructs";
import {
  type ChoreName,
  type ChoreSettings,
  KEEPER,
  KEEPER_PORT,
  type KeeperSettings,
  type KubeconfigsSettings,
  type NodeAccount,
  type SecretLocation,
} from "../contracts/keeper-settings";
import { DNS_LABEL, SERVICE_ACCOUNT_FOLDER } from "../contracts/names";
import { type KubernetesList, type KubernetesObject, describeObject } from "../contracts/objects";
import { CONTROLLER_SECRET, controllerFiles } from "../contracts/secrets";
import type { IControlPlane } from "../control-plane/types";
import { checkArguments } from "../core/check-arguments";
import { refuse, requireLiterals } from "../core/errors";
import { dependOn } from "../core/ordering";
import { expr, json } from "../core/terraform";
import { TerraformData } from "../core/terraform-data";
import type { Role } from "../identity/role";
import type { SecretOrConfigMap } from "../kubernetes/namespace";
import { serviceAccount } from "../kubernetes/rbac";
import { hostAccess } from "../workloads/host-api";
import type { HostNamespace } from "../workloads/host-namespace";
import { Deployment } from "../workloads/replicated";
import { KEEPER_HOST_RULES } from "./host-access";
import { limitSize, packed } from "./manifests/packing";
import { grantOnNodes } from "./node-account";
import { ObjectList } from "./object-list";
import type { KeeperPlan } from "./plan";
import { KeeperProgram } from "./program";
import { type KubeconfigOptions, PublishedSecret, type PublishedSecretOptions } from "./published-secret";
import { ReportLog } from "./report-log";
import { RolloutCheck } from "./rollout-check";

const SETTINGS_FOLDER = "/etc/keeper";

export interface KeeperProps extends KeeperPlan {
  readonly namespace: HostNamespace;
  readonly controlPlane: Pick<IControlPlane, "admin" | "objects" | "upkeep" | "ready">;
  /** The stock Node image. */
  readonly image: string;
  /** The endpoint's URL, for the admin kubeconfig. */
  readonly url: string;
  /** The region of the cluster's nodes, where its secrets go. */
  readonly region: string;
  /**
   * A role with `keeperNodeStatements`, if the nodes are in another account.
   * @default - they are in the keeper's own
   */
  readonly nodeRoleArn?: string;
}

/** A volume with a kubeconfig in it. */
export interface ControllerKubeconfig extends SecretOrConfigMap {
  /** The kubeconfig's name in the volume. */
  readonly file: string;
}

/** The pod on the host that does what must happen inside a running cluster. */
export class Keeper extends Construct {
  /** @internal */
  public readonly deployment: Deployment;
  /** @internal */
  public readonly program: KeeperProgram;
  /** What the cluster's own nodes join with. */
  public readonly joinSecret: PublishedSecret;
  /** An administrator's kubeconfig. */
  public readonly kubeconfig: PublishedSecret;
  /** Complete once every chore has succeeded with the current settings. */
  public readonly ready: ITerraformDependable;
  /** @internal */
  public readonly nodeAccount: NodeAccount;
  /** @internal */
  public readonly reportLog: ReportLog;
  private readonly namespaces: string[] = [];
  private readonly revision: string;
  private rolloutCheck?: RolloutCheck;
  private readonly objects = new ObjectList(this);
  private readonly listed: string[] = [];
  private readonly joinSecrets: SecretLocation[] = [];
  private readonly kubeconfigs: KubeconfigsSettings[number][] = [];
  private readonly controllers: string[] = [];
  private readonly chores: Partial<ChoreSettings>;

  /** @internal */
  constructor(
    scope: Construct,
    id: string,
    private readonly props: KeeperProps,
  ) {
    super(scope, id);
    const { namespace, controlPlane, manifests, joinTokenLifetimeSeconds, drainTimeoutSeconds } = props;
    const { deadNodeTimeoutSeconds: afterSeconds, alarmTopicArn } = props;
    if (joinTokenLifetimeSeconds < 3600) {
      Annotations.of(this).addWarning(
        "joinTokenLifetimeSeconds is under an hour, which suits only a short trial: Secrets Manager takes about 100 values of a secret a day.",
      );
    }

    this.program = new KeeperProgram(this, namespace, props.image, controlPlane.admin);
    this.nodeAccount = { region: props.region, roleArn: props.nodeRoleArn };
    const ownFile = `${SETTINGS_FOLDER}/objects`;
    const { upkeep } = controlPlane;
    this.chores = {
      objects: { ownFile, manifestsFile: `${SETTINGS_FOLDER}/manifests`, namespaces: this.namespaces },
      joinSecrets: { tokenLifetimeSeconds: joinTokenLifetimeSeconds, secrets: this.joinSecrets },
      kubeconfigs: this.kubeconfigs,
      controllerAccess: this.controllers,
      drain: { timeoutSeconds: drainTimeoutSeconds },
      ...(afterSeconds !== false && { deadNodes: { afterSeconds, endpointUrl: props.url } }),
      ...upkeep.chores,
      programs: namespace.replicas,
      addons: { ownFile },
      nodes: {},
      webhooks: {},
      status: { region: props.region },
      statusCopy: {},
    };
    const settings: KeeperSettings = {
      version: 1,
      clusterName: namespace.name,
      admin: this.program.adminFiles,
      hostTokenFolder: SERVICE_ACCOUNT_FOLDER,
      nodeAccount: this.nodeAccount,
      listen: { port: KEEPER_PORT },
      chores: this.chores,
    };
    const files = {
      "settings.json": json(settings),
      objects: packed(this.objects.own),
      manifests: packed(this.objects.manifests),
    };
    // A Secret, since users' objects may be Secrets.
    const volume = namespace.addSecret(this, KEEPER, files);
    this.revision = expr`sha1(join("", ${[volume.revision, this.program.revision]}))`;
    const container = this.program.container(
      "keep",
      { settingsFile: `${SETTINGS_FOLDER}/settings.json` },
      {
        name: KEEPER,
        admin: true,
        mounts: { settings: SETTINGS_FOLDER, ...upkeep.mounts },
      },
    );
    this.deployment = new Deployment(this, "pod", {
      namespace,
      name: KEEPER,
      aws: true,
      hostToken: true,
      singleton: true,
      containers: [
        {
          ...container,
          env: { REVISION: this.revision },
          ports: { metrics: KEEPER_PORT },
          readiness: { path: "/readyz", port: KEEPER_PORT },
        },
      ],
      volumes: { ...this.program.volumes, ...upkeep.volumes, settings: volume },
      dependsOn: [
        ...controlPlane.ready,
        ...hostAccess(this, namespace, KEEPER, [...KEEPER_HOST_RULES, ...upkeep.hostRules]),
      ],
    });
    const latest = (): ITerraformDependable => this.rolloutCheck?.resource ?? this.deployment.resource;
    this.ready = {
      get fqn(): string {
        return latest().fqn;
      },
    };
    grantOnNodes(this, this.role, namespace.name, this.nodeAccount);
    this.reportLog = new ReportLog(this, "report", namespace.name, props.region);
    this.reportLog.grant(this.role, "logs:PutLogEvents");
    if (alarmTopicArn !== undefined) this.reportLog.addAlarms(alarmTopicArn, this.deployment.resource);

    this.joinSecret = this.addJoinSecret("nodes");
    this.kubeconfig = this.addKubeconfig("admin");
    this.addObjects(controlPlane.objects);
    this.addManifests(manifests);
  }

  /** Its Deployment on the host. */
  public get resource(): TerraformResource {
    return this.deployment.resource;
  }

  /** Its IAM role. */
  public get role(): Role {
    return this.deployment.role;
  }

  /**
   * Every object so far.
   * @internal
   */
  public get allObjects(): readonly KubernetesObject[] {
    return [...this.objects.own, ...this.objects.manifests];
  }

  /**
   * Applies objects that a part of the library needs. A namespace that they lack is made, and never deleted.
   * @internal
   */
  public addObjects(objects: readonly KubernetesObject[]): void {
    for (const { namespace } of this.objects.add("own", objects).map(({ metadata }) => metadata)) {
      if (namespace && !this.namespaces.includes(namespace)) this.namespaces.push(namespace);
    }
  }

  /**
   * Applies a user's objects. The API may refuse those, so from the first of them on a deploy asks for the reason.
   * @internal
   */
  public addManifests(manifests: readonly (KubernetesObject | KubernetesList)[]): void {
    const objects = this.objects.add("manifests", manifests);
    for (const object of objects) this.listed.push(describeObject(object));
    if (objects.length === 0 || this.rolloutCheck) return;
    // The objects themselves are in a Secret. By this list a plan shows which of them come and go.
    new TerraformData(this, "manifests", {
      triggersReplace: expr`${this.listed}`,
      lifecycle: { precondition: [limitSize(this, this.objects)] },
    });
    this.addChore("rollout", {});
    const { deployment, program, revision } = this;
    this.rolloutCheck = new RolloutCheck(this, "verdict", {
      namespace: this.props.namespace,
      deployment,
      program,
      revision,
    });
  }

  /**
   * Publishes one more join secret, with tokens of its own. Removing it deletes them.
   * @internal
   */
  public addJoinSecret(name: string, options: PublishedSecretOptions = {}): PublishedSecret {
    const secret = this.publish("join", name, options);
    this.joinSecrets.push({ name, secretArn: secret.secretArn, region: secret.region });
    return secret;
  }

  /** Publishes one more kubeconfig, for a service account of its own. Removing it revokes every copy. */
  public addKubeconfig(name: string, options: KubeconfigOptions = {}): PublishedSecret {
    checkArguments(this, "Keeper.addKubeconfig", name, options);
    const { server = this.props.url, clusterRole = "cluster-admin" } = options;
    const secret = this.publish("kubeconfig", name, options);
    this.kubeconfigs.push({ name, secretArn: secret.secretArn, region: secret.region, server, clusterRole });
    return secret;
  }

  /**
   * Makes a service account in `kube-system`, and a kubeconfig with which a pod on the host acts as it.
   * @internal
   */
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
      optional: true,
    };
  }

  /**
   * Turns a chore on. Its settings are read at synth, so a list in them may still grow.
   * @internal
   */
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
      !DNS_LABEL.test(name) &&
        `a ${kind} secret is named "${name}". Use up to 63 lowercase letters, digits and inner hyphens.`,
      this.node.tryFindChild(id) && `there is a ${kind} secret named "${name}" already. Choose another name.`,
    ]);
    const { namespace, region } = this.props;
    const place = { clusterName: namespace.name, kind, name, region: options.region ?? region };
    return new PublishedSecret(this, id, { ...options, ...place, writer: this.role });
  }
}
