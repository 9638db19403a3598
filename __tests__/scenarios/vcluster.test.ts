import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv/dist/2020";
import { type TerraformStack, TerraformVariable } from "cdktf";
import {
  ConfigError,
  ControlPlane,
  HostCluster,
  Network,
  NodeProvider,
  PlatformCredentials,
  VirtualCluster,
} from "cdktf-virtual-clusters";
import * as fc from "fast-check";
import { parse, stringify } from "yaml";
import { leaves, merge, valueAt } from "../../lib/core/value-path";
import { putSecret } from "../support/keeper";
import { describeNodeTemplate } from "../support/node-template-checks";
import { type Deployment, useSandbox } from "../support/sandbox";
import { sharedPath, testWithShared } from "../support/shared";
import { synth, testStack } from "../support/synth";
import { SAMPLES, chartValues, samplePath, vclusterYaml } from "../support/vcluster";

const ELSEWHERE = "eu-west-1";
const PLATFORM = "--namespace=vcluster-platform";
const PLATFORM_CA = "the certificate of the Platform's CA";
const platformHost = (stack: TerraformStack) => HostCluster.fromEks(stack, "host", { clusterName: "platform" });

/**
 * Files with more of the chart's values, each as the cluster `vcluster-current`. Their expressions then refer only to
 * what the deployed stack has, so Terraform can evaluate them as outputs of it.
 */
async function generatedInputs(count: number) {
  const sample = parse(readFileSync(samplePath("current"), "utf8"));
  const inputs = await fc.sample(fc.tuple(chartValues(), fc.boolean(), fc.boolean()), { seed: 3, numRuns: count });
  return inputs.flatMap(([values, highAvailability, customized]) => {
    const { stack, host } = testStack("vcluster");
    const props = customized && {
      dns: { upstreams: ["10.0.0.2"], version: "v1.13.1" },
      images: { mirror: "mirror.example.org/all", overrides: { flannel: "example.org/flannel:1" } },
      access: { oidc: { issuerUrl: "https://login.example.org", clientId: "kubernetes" } },
    };
    try {
      const { controlPlane } = VirtualCluster.fromVClusterYaml(stack, "vcluster-current", {
        host,
        network: new Network(stack, "network"),
        path: vclusterYaml(stringify(merge(sample, values), { version: "1.1" })),
        highAvailability,
        ...props,
      });
      const [expression] = synth(stack).resource.helm_release[controlPlane.resources.vcluster.friendlyUniqueId].values;
      return [{ values, expression }];
    } catch (error) {
      if (error instanceof ConfigError) return [];
      throw error;
    }
  });
}

describe("the samples, on both engines", () => {
  const sandbox = useSandbox();
  const clusters: Record<string, VirtualCluster> = {};
  let generated: Awaited<ReturnType<typeof generatedInputs>>;
  let deployment: Deployment;
  let state: any[];
  let evaluated: any[];

  const inState = (type: string, cluster: string) =>
    state.filter((it) => it.address.startsWith(`${type}.${cluster}_`)).map((it) => it.values);
  const chartRelease = (cluster: string) => inState("helm_release", `${cluster}_control-plane_release`)[0];
  const valuesOf = (cluster: string) => JSON.parse(chartRelease(cluster).values[0]);
  const entryOf = (cluster: string) => valuesOf(cluster).privateNodes.autoNodes[0];

  beforeAll(async () => {
    generated = await generatedInputs(60);
    deployment = sandbox.stack((stack) => {
      const host = platformHost(stack);
      const network = new Network(stack, "network");
      for (const engine of ["vcluster", "nested"] as const) {
        for (const sample of SAMPLES) {
          clusters[`${engine}-${sample}`] = VirtualCluster.fromVClusterYaml(stack, `${engine}-${sample}`, {
            host,
            path: samplePath(sample),
            controlPlane: engine === "nested" ? ControlPlane.nested() : undefined,
            ...(sample === "nlb" ? { region: ELSEWHERE } : { network }),
          });
        }
      }
      stack.addOverride("output.generated", { value: generated.map((it) => it.expression) });
    }, "vcluster");
    // As vCluster does when it starts.
    const metadata = { name: clusters["vcluster-nlb"].clusterName, namespace: "p-default" };
    const record = {
      apiVersion: "management.loft.sh/v1",
      kind: "VirtualClusterInstance",
      metadata,
      spec: { external: true, networkPeer: true },
    };
    await sandbox.run(["kubectl", "apply", "--filename=-"], { input: JSON.stringify(record) });
    await putSecret(sandbox, "vcluster-platform", "loft-additional-ca", { "ca.crt": PLATFORM_CA });
    state = await (await deployment.apply()).state();
    evaluated = (await deployment.outputs()).generated.map((it: string) => JSON.parse(it));
  });

  test("have an empty second plan", async () => {
    expect(await deployment.plan()).toEqual([]);
  });

  test("each have one load balancer, with the file's scheme, and no Service that asks for another", async () => {
    for (const name of Object.keys(clusters)) {
      expect(inState("aws_lb", name).map((it) => it.internal)).toEqual([name.endsWith("current")]);
    }
    const { items } = await sandbox.get("services", "--all-namespaces");
    expect(items.filter(({ spec }) => spec.type !== "ClusterIP")).toEqual([]);
    for (const sample of SAMPLES) expect(valuesOf(`vcluster-${sample}`).controlPlane.service.spec.type).toBeUndefined();
  });

  test("become node pools within their limits on the nested engine, in the region asked for", () => {
    const groups = (cluster: string) =>
      inState("aws_autoscaling_group", cluster)
        .map(({ region, min_size, max_size, mixed_instances_policy: [policy] }) => {
          const [{ instance_type }] = policy.launch_template[0].override;
          return `${instance_type} ${min_size}-${max_size} ${region}`;
        })
        .sort();
    // 58 of 100 CPUs and 200 of 200 GiB.
    expect(groups("nested-nlb")).toEqual(
      ["t3.large 0-7", "t3.medium 0-8", "t3.xlarge 0-7"].map((it) => `${it} ${ELSEWHERE}`),
    );
    // 62 of 64 CPUs and 248 of 256 GiB.
    expect(groups("nested-current")).toEqual(
      ["m6i.large 2-2", "m7g.large 0-11", "m7g.xlarge 0-10"].map((it) => `${it} us-east-1`),
    );
  });

  testWithShared("hand Helm values that the chart's schema accepts, and so do generated files", () => {
    const schema = JSON.parse(readFileSync(sharedPath("data/vcluster-values.schema.json"), "utf8"));
    const validate = new Ajv({ strict: false, allErrors: true, validateSchema: false }).compile(schema);
    for (const values of [...SAMPLES.map((sample) => valuesOf(`vcluster-${sample}`)), ...evaluated]) {
      expect(validate(values) ? [] : validate.errors).toEqual([]);
    }
  });

  test("generated files reach Helm with their text intact", () => {
    expect(evaluated.length).toBeGreaterThan(20);
    generated.forEach(({ values }, index) => {
      for (const path of leaves(values)) {
        // In some lists the file's items follow ours.
        const [given, kept] = [values, evaluated[index]].map((it) => [valueAt(it, path)].flat());
        expect([path, kept.slice(-given.length)]).toEqual([path, given]);
      }
    });
  });

  test("tell vCluster the endpoint that its nodes can reach", () => {
    const [{ dns_name }] = inState("aws_lb", "vcluster-nlb");
    expect(valuesOf("vcluster-nlb").controlPlane.endpoint).toBe(`${dns_name}:443`);
    expect(valuesOf("vcluster-current").controlPlane.endpoint).toBe("198.18.0.1:6443");
  });

  test("each get a key of the Platform that is in no state, and a record that a destroy would delete", async () => {
    const { clusterName } = clusters["vcluster-nlb"];
    const { spec } = await sandbox.get(`accesskeys/virtual-clusters-${clusterName}`);
    const { data } = await sandbox.get("secret/vcluster-platform-api-key", `--namespace=${clusterName}`);
    expect(spec.key).toMatch(/^\w{64}$/);
    expect([data.accessKey, data.host, data.project].map(atob)).toEqual([spec.key, "platform.sandbox.test", "default"]);
    expect([atob(data.certificateAuthorityData), data.insecure]).toEqual([PLATFORM_CA, undefined]);
    expect(JSON.stringify(state)).not.toContain(spec.key);
    expect(await sandbox.get(`virtualclusterinstances/${clusterName}`, "--namespace=p-default")).toMatchObject({
      metadata: { annotations: { "meta.helm.sh/release-name": clusterName } },
      spec: { networkPeer: true },
    });
  });

  test("get no key of a Platform whose certificate could not be checked", async () => {
    const setConfig = (config: string) => putSecret(sandbox, "vcluster-platform", "loft-manager-config", { config });
    const unchecked = sandbox.stack((stack) => {
      new VirtualCluster(stack, "a", { host: platformHost(stack), controlPlane: ControlPlane.vcluster() });
    }, "unchecked");
    await setConfig("audit: {}");
    const failure = await unchecked.apply("-target=helm_release.a_control-plane_platform_key_D44F1745").catch(String);
    await setConfig("loftHost: platform.sandbox.test");
    expect(failure).toMatch(/has\s+no\s+loftHost/);
  });

  test("share one NodeProvider, whose node types have EC2's figures", async () => {
    const { spec } = await sandbox.get(`nodeproviders/${entryOf("vcluster-nlb").provider}`);
    expect(new Set(SAMPLES.map((sample) => entryOf(`vcluster-${sample}`).provider)).size).toBe(1);
    expect(spec.properties).toEqual({ region: "us-east-1" });
    expect(
      spec.terraform.nodeTypes.map(({ name, resources, properties }) => [
        name,
        resources,
        properties["kubernetes.io/arch"],
      ]),
    ).toEqual([
      ["m6i.large", { cpu: "2", memory: "8192Mi" }, "amd64"],
      ["m7g.large", { cpu: "2", memory: "8192Mi" }, "arm64"],
      ["m7g.xlarge", { cpu: "4", memory: "16384Mi" }, "arm64"],
      ["t3.large", { cpu: "2", memory: "8192Mi" }, "amd64"],
      ["t3.medium", { cpu: "2", memory: "4096Mi" }, "amd64"],
      ["t3.xlarge", { cpu: "4", memory: "16384Mi" }, "amd64"],
    ]);
  });

  describeNodeTemplate(sandbox, {
    region: ELSEWHERE,
    own: "vcluster-nlb",
    neighbour: "vcluster-minimal",
    clusters,
    inState,
    valuesOf,
  });

  test("the Platform is restarted until its pods have their role, and then left alone", async () => {
    const [release] = inState("helm_release", "host_platform-role-vcluster-platform");
    const { spec } = JSON.parse(release.values[0]).objects.find(({ kind }) => kind === "Job").spec.template;
    const [{ command, env }] = spec.containers;
    const {
      clusters: [{ cluster }],
    } = JSON.parse(await sandbox.kubectl("config", "view", "--flatten", "--output=json"));
    const [ca, token] = ["ca.crt", "token"].map((name) => join(sandbox.folder(), name));
    writeFileSync(ca, atob(cluster["certificate-authority-data"]));
    writeFileSync(token, (await sandbox.kubectl("create", "token", spec.serviceAccountName, PLATFORM)).trim());
    const { hostname, port } = new URL(cluster.server);
    const job = () =>
      sandbox.run([process.execPath, ...command.slice(1)], {
        env: {
          ...Object.fromEntries(env.map(({ name, value }) => [name, value])),
          KUBERNETES_SERVICE_HOST: hostname,
          KUBERNETES_SERVICE_PORT: port,
          NODE_EXTRA_CA_CERTS: ca,
          TOKEN_FILE: token,
        },
      });
    const variable = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
    await sandbox.kubectl("set", "env", "deployment/loft", `${variable}-`, PLATFORM);
    await sandbox.kubectl("scale", "deployment/loft", "--replicas=1", PLATFORM);

    await expect(job()).rejects.toThrow("EKS gives vcluster-platform/loft no role");
    expect((await sandbox.get("deployment/loft", PLATFORM)).spec.template.metadata.annotations).toHaveProperty([
      "kubectl.kubernetes.io/restartedAt",
    ]);
    // As EKS does to a pod, once the association has spread.
    await sandbox.kubectl("set", "env", "deployment/loft", `${variable}=set`, PLATFORM);
    expect(await job()).toBe("");
  });

  test("another stack is told to share the Platform's role, and can, or can give keys", async () => {
    const second = sandbox.stack((stack) => new NodeProvider(stack, "ec2", { host: platformHost(stack) }), "second");
    await expect(second.plan()).rejects.toThrow(/PlatformCredentials\.sharedRole/);

    let keys!: NodeProvider;
    second.synth((stack) => {
      const host = platformHost(stack);
      const shared = new NodeProvider(stack, "ec2", { host, credentials: PlatformCredentials.sharedRole() });
      const secretAccessKey = new TerraformVariable(stack, "secret", { default: "s3cret", sensitive: true })
        .stringValue;
      const credentials = PlatformCredentials.staticKeys({
        principalArn: "arn:user",
        accessKeyId: "id",
        secretAccessKey,
      });
      keys = new NodeProvider(stack, "keys", { host, credentials });
      keys.offer("g5.xlarge", "us-east-1");
      stack.addOverride("output.role", { value: shared.principalArn });
    });
    expect((await (await second.apply()).outputs()).role).toBe(
      inState("aws_eks_pod_identity_association", "host")[0].role_arn,
    );
    const { items } = await sandbox.get(
      "secrets",
      PLATFORM,
      `--selector=terraform.vcluster.com/provider=${keys.providerName}`,
    );
    expect(items.map(({ data }) => atob(data.AWS_SECRET_ACCESS_KEY))).toEqual(["s3cret"]);
    const { spec } = await sandbox.get(`nodeproviders/${keys.providerName}`);
    expect(spec.terraform.nodeTypes[0].resources).toEqual({ cpu: "4", memory: "16384Mi", "nvidia.com/gpu": "1" });
  });

  test("a missing Platform stops the plan, and names the engine that needs none", async () => {
    const controlPlane = ControlPlane.vcluster({ platform: { namespace: "nowhere" } });
    const lonely = sandbox.stack(
      (stack) => new VirtualCluster(stack, "demo", { host: platformHost(stack), controlPlane }),
      "lonely",
    );
    await expect(lonely.plan()).rejects.toThrow(
      /no\s+vCluster\s+Platform[^]*ControlPlane\.nested\(\)\s+needs\s+no\s+licence/,
    );
  });
});
