// Plays AWS's cloud controller: it initializes and removes nodes. Services get no load balancers.
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { nodeAccountClients } from "../../../../shared/node-account";
import { newKey, sign } from "../../../host/cert-manager/signing";
import { connectToApi } from "../connection";
import { healthy, probes } from "../health";
import { program } from "../program";
import { takeLease } from "./lease";
import { manageNodes } from "./nodes";

const YEAR_MS = 365 * 24 * 3600 * 1000;

const FLAGS = {
  "cloud-provider": "aws",
  "cloud-config": "",
  "cluster-name": "kubernetes",
  "configure-cloud-routes": true,
  controllers: "*",
  kubeconfig: "",
  "authentication-kubeconfig": "",
  "authorization-kubeconfig": "",
  "authentication-skip-lookup": false,
  profiling: true,
};

program(FLAGS, async (flags) => {
  if (flags["configure-cloud-routes"]) throw new Error("Cloud routes are not played.");
  const settings = readFileSync(flags["cloud-config"], "utf8").matchAll(/^(\w+) = (.*)$/gm);
  const config: Partial<Record<string, string>> = Object.fromEntries([...settings].map((match) => match.slice(1)));
  const { KubernetesClusterID: clusterName, Region: region, VPC: vpcId, SubnetID, RoleARN: roleArn } = config;
  if (!clusterName || !region || !vpcId || !(SubnetID ?? roleArn)) {
    throw new Error("With this configuration the real controller asks the metadata service, which it cannot reach.");
  }

  const api = connectToApi(flags.kubeconfig);
  const aws = nodeAccountClients({ region, roleArn });
  await takeLease(api, "cloud-controller-manager");
  manageNodes(api, aws, region);

  // As Kubernetes' controllers do, it answers probes under a certificate of its own making.
  const key = newKey("ECDSA");
  const cert = await sign({ commonName: "localhost" }, key, new Date(Date.now() + YEAR_MS));
  createServer({ cert, key }, probes({ "/healthz": healthy })).listen(10258);
});
