// The app that cdktf.json runs. docs/getting-started.md lists its settings.
import { App, TerraformStack } from "cdktf";
import { S3State } from "cdktf-virtual-clusters";
import { BackupsStack } from "./backups";
import { HostServicesStack, HostStack } from "./host";
import { QuickstartStack } from "./quickstart";
import { flagSetting, setting } from "./settings";

const app = new App();

// Only on request: with more than one stack, `cdktf deploy` must be told which.
if (flagSetting("CREATE_HOST")) {
  const { host } = new HostStack(app, "host", {
    clusterName: setting("HOST_CLUSTER") ?? "platform",
    certManager: flagSetting("CERT_MANAGER"),
  });
  const loadBalancerController = { chart: setting("LOAD_BALANCER_CONTROLLER_CHART") };
  const services = new HostServicesStack(app, "host-services", { host, loadBalancerController });
  const { store } = new BackupsStack(app, "backups");
  new QuickstartStack(app, "quickstart", { backupStore: store }).addDependency(services);
} else {
  new QuickstartStack(app, "quickstart");
}

const bucket = setting("STATE_BUCKET");
if (bucket) {
  for (const stack of app.node.children.filter(TerraformStack.isStack)) {
    new S3State(stack, { bucket, region: setting("STATE_REGION") });
  }
}

app.synth();
