/** Where vCluster keeps a cluster's data. */
import { type Problem, type Values, problemIf, valueAt } from "../../core/value-path";
import { REPLICAS } from "./layout";

const SQLITE = "database.embedded";
export const STORES = [SQLITE, "database.external", "etcd.embedded", "etcd.deploy", "etcd.external"] as const;

export type Store = (typeof STORES)[number];

/** The value that turns a store on. */
export function storeSwitch(store: Store): string {
  return `controlPlane.backingStore.${store}.enabled`;
}

export function chosenStores(values: Values): Store[] {
  return STORES.filter((store) => valueAt(values, storeSwitch(store)) === true);
}

/** With none chosen, vCluster uses SQLite on the pod's volume. */
export function storeOf(values: Values): Store {
  return chosenStores(values)[0] ?? SQLITE;
}

export function storeProblems(values: Values): Problem[] {
  const store = storeOf(values);
  return [
    ...chosenStores(values).flatMap((other) =>
      problemIf(other !== store, storeSwitch(other), `is set beside ${store}. Choose one store.`),
    ),
    ...problemIf(
      store === SQLITE && Number(valueAt(values, REPLICAS)) > 1,
      REPLICAS,
      `is above 1, and replicas cannot share SQLite. Set ${storeSwitch("etcd.embedded")}.`,
    ),
  ];
}
