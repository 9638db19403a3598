import { writeFileSync } from "node:fs";
import type { TerraformResource, TerraformStack } from "cdktf";
import { ControlPlane, HostCluster, Network, VirtualCluster, type VirtualClusterProps } from "cdktf-virtual-clusters";
import { RECORD_ANNOTATION } from "../../lib/host/deployed-clusters";
import { useSandbox } from "../support/sandbox";
import { privately, vclusterYaml } from "../support/vcluster";

const sandbox = useSandbox();
const platformHost = (stack: TerraformStack) => HostCluster.fromEks(stack, "host", { clusterName: "platform" });
const addressOf = (it: TerraformResource) => `${it.terraformResourceType}.${it.friendlyUniqueId}`;
const refusal = (run: Promise<unknown>) =>
  run.then(
    () => "Terraform passed.",
    (error) => error.message.replace(/[\s│]+/g, " "),
  );

describe("a file", () => {
  let cluster: VirtualCluster;
  const code =
    (path: string, props: (stack: TerraformStack) => Partial<VirtualClusterProps> = () => ({})) =>
    (stack: TerraformStack) => {
      cluster = VirtualCluster.fromVClusterYaml(stack, "imported", {
        host: platformHost(stack),
        path,
        ...props(stack),
      });
    };
  // The namespace carries the record, and all else waits for it.
  const target = () => `-target=${addressOf(cluster.namespace.resource)}`;
  const balancer = () => `-target=${addressOf(cluster.endpoint.loadBalancer)}`;

  test("that gave a public endpoint in release 0.1.1 stops the plan, and its line keeps the load balancer", async () => {
    const silent = privately("pro: true");
    const path = vclusterYaml(silent);
    const deployment = sandbox.stack(
      code(path, () => ({ endpoint: { internal: false } })),
      "public",
    );
    await deployment.apply(target(), balancer());
    const namespace = `namespace/${cluster.clusterName}`;
    const record = JSON.parse((await sandbox.get(namespace)).metadata.annotations[RECORD_ANNOTATION]);
    const fields = ["version", "path", "deletionProtection", "permanent", "kubernetesVersion"];
    const earlier = Object.fromEntries(fields.map((field) => [field, record[field]]));
    await sandbox.kubectl("annotate", "--overwrite", namespace, `${RECORD_ANNOTATION}=${JSON.stringify(earlier)}`);
    const changes = async () => (await deployment.plan(target(), balancer())).map(({ action }) => action);

    deployment.synth(code(path));
    expect(await refusal(changes())).toContain(
      "To keep the API on the internet, write type: LoadBalancer under controlPlane.service.spec in vcluster.yaml.",
    );
    writeFileSync(path, `${silent}\ncontrolPlane: { service: { spec: { type: LoadBalancer } } }`);
    deployment.synth(code(path));
    expect(await changes()).toEqual(["update"]);

    writeFileSync(path, silent);
    deployment.synth(code(path, () => ({ endpoint: { internal: true } })));
    expect(await changes()).toContain("delete,create");
  });

  test("makes a new cluster internal, beside a Network that has its region from the provider", async () => {
    const inRegion = (region: string) =>
      code(
        vclusterYaml(privately(`privateNodes: { autoNodes: [{ properties: { region: ${region} } }] }`)),
        (stack) => ({
          network: new Network(stack, "shared"),
        }),
      );
    const deployment = sandbox.stack(inRegion("us-east-1"), "internal");
    await deployment.apply(target());
    expect(await deployment.plan(target())).toEqual([]);
    expect(await refusal(deployment.synth(inRegion("eu-west-1")).plan(target()))).toContain(
      'makes network.region "eu-west-1", but the props make it "us-east-1". Give the Network that region',
    );
  });
});

test("a cluster takes over, and deletes, only the Platform's record of its own Service", async () => {
  let cluster!: VirtualCluster;
  const deployment = sandbox.stack((stack) => {
    cluster = new VirtualCluster(stack, "twin", { host: platformHost(stack), controlPlane: ControlPlane.vcluster() });
  }, "twins");
  const { clusterName: name } = cluster;
  const address = addressOf(cluster.node.findAll().find(({ node }) => node.id === "registration") as TerraformResource);
  const target = `-target=${address}`;
  const register = (recordName: string, serviceUID: string) => {
    const record = {
      apiVersion: "management.loft.sh/v1",
      kind: "VirtualClusterInstance",
      metadata: { name: recordName, namespace: "p-default" },
      spec: { external: true },
      status: { serviceUID },
    };
    return sandbox.run(["kubectl", "apply", "--filename=-"], { input: JSON.stringify(record) });
  };
  const records = async () =>
    (await sandbox.get("virtualclusterinstances", "--namespace=p-default")).items.map(({ metadata }) => metadata.name);
  const another = (recordName: string) => `record p-default/${recordName} belongs to another vCluster`;

  await register(name, "of-another-host");
  expect(await refusal(deployment.apply(target))).toContain(another(name));

  const own = `${name}-x7k2p`;
  const { uid } = (await sandbox.get(`service/${name}`, `--namespace=${name}`)).metadata;
  await register(own, uid);
  await deployment.apply(target);
  expect(await deployment.plan(target)).toEqual([]);

  // To a state without it, this is the release of a cluster on another host, which has the same name.
  await deployment.terraform("state", "rm", address);
  await register(own, "of-a-third-host");
  expect(await refusal(deployment.apply(target))).toContain(another(own));
  expect((await deployment.state("helm_release")).map((it) => it.address)).not.toContain(address);
  expect(await records()).toEqual([name, own]);

  await register(own, uid);
  await deployment.apply(target);
  await deployment.destroy(target);
  expect(await records()).toEqual([name]);
});
