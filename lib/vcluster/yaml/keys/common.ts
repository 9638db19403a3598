/** Shapes that several parts of vcluster.yaml share. */
import { extend, list, map, section } from "../shape";

export const SWITCH = section("enabled?");
export const METADATA = section("annotations{} labels{}");
export const IMAGE = section("registry repository tag");
export const RESOURCES = section("limits{*} requests{*}");
export const SELECTOR = section("matchLabels{}", { matchExpressions: list(section("key operator values[]")) });
export const TAINTS = list(section("!key value effect"));
export const REQUIREMENTS = list(section("!property operator value values[]"));

const REGISTRY_HOST = section("server caCert[] skipVerify? capabilities[] overridePath?");

export const JOIN_NODE = section("preInstallCommands[] preJoinCommands[] postJoinCommands[] caCertPath skipPhases[]", {
  containerd: section("enabled? pauseImage", {
    registry: section("configPath", {
      mirrors: map(extend(REGISTRY_HOST, "", { hosts: list(REGISTRY_HOST) })),
      auth: map(section("username password identityToken auth")),
    }),
  }),
  nodeRegistration: section("criSocket ignorePreflightErrors[] imagePullPolicy", {
    kubeletExtraArgs: list(section("name value")),
    taints: TAINTS,
  }),
});
