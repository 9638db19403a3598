/** Applies the engine's, the add-ons' and the user's objects, puts back what drifts, and prunes what was removed. */
import { createHash } from "node:crypto";
import type { ObjectsSettings } from "../../../lib/contracts/keeper-settings";
import { type KubernetesObject, describeObject, objectKey } from "../../../lib/contracts/objects";
import { ExcusedError, PermanentError, forEvery, inTurn, messageOf } from "../../shared/failures";
import { ApiError, type KubeApi, hasStatus } from "../../shared/kube-api";
import { isAdmissionRefusal } from "../admission";
import type { Chore, ChoreContext } from "../chore";
import { applyOrReplace, isSecret } from "../objects/apply";
import { Discovery, objectPath } from "../objects/discovery";
import { type Entry, Inventory } from "../objects/inventory";
import { packedObjects } from "../objects/packed";
import { prune } from "../objects/prune";

/** What other objects need goes first. */
const FIRST = ["Namespace", "CustomResourceDefinition", "ServiceAccount", "PriorityClass"];
/** These send the API to pods, which in a new cluster have no node yet. So they wait until all else is in. */
const LAST = ["APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];
/** One that has ended and been cleaned up must not run again. */
const RUN_ONCE = ["Job", "Pod"];

export const objects: Chore<ObjectsSettings> = ({ ownFile, manifestsFile, namespaces }, context) => {
  const [unpackOwn, unpackManifests] = [packedObjects(ownFile), packedObjects(manifestsFile)];

  return async () => {
    const own = unpackOwn();
    const wanted = [...own, ...unpackManifests()];
    const inventory = await Inventory.load(context, wanted);
    const pass = new ApplyPass(context, inventory, new Set(own));
    const stages = [
      FIRST.flatMap((kind) => wanted.filter((object) => object.kind === kind)),
      wanted.filter(({ kind }) => !FIRST.includes(kind) && !LAST.includes(kind)),
    ];
    const last = wanted.filter(({ kind }) => LAST.includes(kind));
    const applyAll = async (): Promise<void> => {
      await inTurn(
        () => forEvery(namespaces, (name) => ensureNamespace(context.api, name, wanted).catch(pass.excuse)),
        () => forEvery(stages, (stage) => pass.applyStage(stage)),
      );
      await pass.applyStage(last);
    };
    try {
      // Pruning comes second, so that a renamed object leaves no gap. A bad object does not stop it: it may revoke.
      await inTurn(applyAll, () => prune(context, pass.discovery, inventory, wanted, pass.excuse));
    } finally {
      await inventory.save();
    }
    if (pass.unrepaired.length > 0) throw new ExcusedError(pass.unrepaired.join("\n"));
    return 600;
  };
};

async function ensureNamespace(api: KubeApi, name: string, wanted: readonly KubernetesObject[]): Promise<void> {
  const listed = wanted.some(({ kind, metadata }) => kind === "Namespace" && metadata.name === name);
  if (listed || (await api.get(`/api/v1/namespaces/${name}`))) return;
  await api.create("/api/v1/namespaces", { metadata: { name } });
}

class ApplyPass {
  public readonly discovery: Discovery;
  /** Failures that no change of the user's manifests has caused, as when a tenant's webhook is down. */
  public readonly unrepaired: string[] = [];

  constructor(
    private readonly context: ChoreContext,
    private readonly inventory: Inventory,
    private readonly own: ReadonlySet<KubernetesObject>,
  ) {
    this.discovery = new Discovery(context.api);
  }

  /** For a change that the library asks for. The tenant's rules may refuse it, and the deploy goes on. */
  public readonly excuse = (error: unknown): void => {
    if (!isAdmissionRefusal(error)) throw error;
    this.unrepaired.push(messageOf(error));
  };

  /** Objects are recorded before they are made, so that a crash leaves none that pruning would miss. */
  public async applyStage(stage: readonly KubernetesObject[]): Promise<void> {
    const explained = (work: (object: KubernetesObject) => Promise<void>) => (object: KubernetesObject) =>
      work(object).catch((error: unknown) => Promise.reject(explain(object, error)));
    const record = (): Promise<void> => forEvery(stage, explained(this.record));
    const apply = async (): Promise<void> => {
      await this.inventory.save();
      await forEvery(stage, explained(this.apply));
    };
    await inTurn(record, apply);
  }

  private readonly record = async (object: KubernetesObject): Promise<void> => {
    if (this.entry(object)) return;
    const { apiVersion, kind, metadata } = object;
    const adopted = (await this.context.api.get(objectPath(await this.collection(object), object))) !== undefined;
    const { name, namespace } = metadata;
    this.inventory.entries.set(objectKey(object), { apiVersion, kind, metadata: { name, namespace }, adopted });
  };

  private readonly apply = async (object: KubernetesObject): Promise<void> => {
    const entry = this.entry(object);
    const digest = createHash("sha256").update(JSON.stringify(object)).digest("base64url");
    const unchanged = entry?.digest === digest;
    if (!entry || (unchanged && RUN_ONCE.includes(object.kind))) return;
    entry.own = this.own.has(object);
    try {
      await applyOrReplace(this.context.api, await this.collection(object), object);
    } catch (error) {
      if (!(error instanceof ApiError) || !(unchanged || (entry.own && isAdmissionRefusal(error)))) throw error;
      this.unrepaired.push(explain(object, error).message);
      return;
    }
    if (!unchanged) this.context.log(`applied ${describeObject(object)}`);
    Object.assign(entry, { apiVersion: object.apiVersion, digest });
  };

  private entry(object: KubernetesObject): Entry | undefined {
    return this.inventory.entries.get(objectKey(object));
  }

  private async collection(object: KubernetesObject): Promise<string> {
    const collection = await this.discovery.collection(object);
    if (collection) return collection;
    throw new ApiError(404, `the cluster has no such kind in ${object.apiVersion}. Check both, or list its CRD too.`);
  }
}

function explain(object: KubernetesObject, error: unknown): Error {
  // An API that cannot be reached is no object's fault.
  if (!(error instanceof ApiError)) return new Error(messageOf(error));
  // An object that does not fit its schema is answered with a 500, which quotes the value.
  const misfit = /failed to create typed patch object/.test(error.message);
  const reason = isSecret(object) ? error.message.replace(/(got|Invalid value:) .*/s, "$1 (hidden)") : error.message;
  const Failure = misfit || hasStatus(error, 400, 403, 404, 405, 413, 422) ? PermanentError : Error;
  return new Failure(`${describeObject(object)}: ${reason}`);
}
