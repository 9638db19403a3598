// The app that cdktf.json runs. Environment variables configure it: see docs/getting-started.md.
import { App, TerraformStack } from "cdktf";
import { S3State } from "cdktf-virtual-clusters";
import { HostServicesStack, HostStack } from "./host";
import { QuickstartStack } from "./quickstart";

const { env } = process;
const app = new App();
const quickstart = new QuickstartStack(app, "quickstart");

// Only on request: with more than one stack, `cdktf deploy` must be told which.
if (env.CREATE_HOST === "true") {
  const { host } = new HostStack(app, "host", {
    clusterName: env.HOST_CLUSTER || "platform",
    certManager: env.CERT_MANAGER === "true",
  });
  const loadBalancerController = { chart: env.LOAD_BALANCER_CONTROLLER_CHART || undefined };
  quickstart.addDependency(new HostServicesStack(app, "host-services", { host, loadBalancerController }));
}

if (env.STATE_BUCKET) {
  for (const stack of app.node.children.filter(TerraformStack.isStack)) {
    new S3State(stack, { bucket: env.STATE_BUCKET, region: env.STATE_REGION || undefined });
  }
}

app.synth();
