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

/** Where the values name an outside store, and the usual ports of each kind. */
const OUTSIDE: Partial<Record<Store, { readonly address: string; readonly ports: readonly number[] }>> = {
  "database.external": { address: "dataSource", ports: [3306, 5432] },
  "etcd.external": { address: "endpoint", ports: [2379] },
};

/** The ports at which the store may be, if it is outside the namespace. A variable's own port cannot be known. */
export function storePorts(values: Values): number[] {
  const store = storeOf(values);
  const outside = OUTSIDE[store];
  if (!outside) return [];
  const address = String(valueAt(values, `controlPlane.backingStore.${store}.${outside.address}`) ?? "");
  // Not a URL to every parser: MySQL's is `user:password@tcp(host:port)/name`, and etcd's may be a list.
  const hosts = address.replace(/^.*@/s, "").replace(/\?.*/s, "");
  const named = [...hosts.matchAll(/:(\d{1,5})(?=[,/)]|$)/g)].map(([, port]) => Number(port));
  return [...new Set([...outside.ports, ...named])];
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
