export {
  type ControllerKubeconfig,
  Keeper,
  type KeeperOptions,
  type KeeperProps,
  type KubeconfigOptions,
} from "./keeper";
export type { PublishedSecret, PublishedSecretOptions } from "./published-secret";
