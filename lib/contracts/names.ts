/** What Kubernetes and AWS take as names, and paths that Kubernetes fixes. */

const LABEL = "[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?";

/** One part of a DNS name, which is also what Kubernetes takes for the name of a namespace. */
export const DNS_LABEL = new RegExp(`^${LABEL}$`);

/** One or more labels, with no final dot. */
export const DNS_NAME = new RegExp(`^(?=.{1,253}$)${LABEL}(\\.${LABEL})*$`);

export const BUCKET_NAME = /^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/;

/** Where Kubernetes mounts a pod's token for its own cluster's API. */
export const SERVICE_ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount";
