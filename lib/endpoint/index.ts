export { Endpoint, type EndpointOptions, type EndpointProps } from "./endpoint";
export type { EndpointService, PrivateLinkTarget } from "./endpoint-service";
export { PrivateLink, type PrivateLinkProps } from "./private-link";
export type { EndpointRoute, IEndpoint, Listener } from "./types";
