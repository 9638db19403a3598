export { ConfigError } from "./errors";
export type { ImageOptions } from "./images";
export type { INamespace, KubernetesObject, Mountable } from "./kubernetes";
export type { Images, KubernetesMinor, KubernetesVersion } from "./versions";
export { S3State, type S3StateProps } from "./s3-state";
