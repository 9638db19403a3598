/** Addresses that exist only inside a booted sandbox's own network namespaces. */

/** Where the emulated internet answers DNS queries, and serves AWS's APIs and the mirror. */
export const SERVICES_ADDRESS = "203.0.113.1";

/** Plain HTTP, but on the port of the real APIs, so that the same firewall rules admit it. */
export const AWS_PORT = 443;
export const AWS_URL = `http://${SERVICES_ADDRESS}:${AWS_PORT}`;

/** Not EC2's own address: a program that ignores AWS_EC2_METADATA_SERVICE_ENDPOINT finds nothing. */
export const METADATA_ADDRESS = "169.254.100.254";

export const POD_IDENTITY_ADDRESS = "169.254.170.23";

export const MIRROR_NAME = "mirror.sandbox.test";

/** The first three bytes of each range. */
export const UPLINK_PREFIX = "203.0.113";
export const LOAD_BALANCER_PREFIX = "198.51.100";
export const HOST_PREFIX = "10.100.240";

/** Where the host's nodes and pods reach its API. As on EKS, that is in the host's VPC. */
export const HOST_API = { address: `${HOST_PREFIX}.1`, port: 443 };
