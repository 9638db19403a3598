/** What the chart fixes. The release has the cluster's name. */
export const POD_PORT = 8443;

export function podLabels(release: string): Record<string, string> {
  return { app: "vcluster", release };
}
