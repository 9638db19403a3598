/** A kubeconfig with one context. The cluster and the user are given in the file's own terms. */
export function kubeconfig(name: string, cluster: object, user: object): object {
  return {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  };
}
