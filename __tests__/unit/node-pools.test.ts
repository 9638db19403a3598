import {
  Network,
  NodeImage,
  type NodePoolOptions,
  SecurityGroup,
  VirtualCluster,
  type VirtualClusterProps,
} from "cdktf-virtual-clusters";
import * as fc from "fast-check";
import { CHECKSUMS } from "../../lib/contracts/checksums";
import { architectureOf } from "../../lib/core/instance-types";
import { planGroups } from "../../lib/nodes/group-plan";
import { softwareFiles } from "../../lib/nodes/software";
import { resource, resources, synth, testStack } from "../support/synth";

type Options = Partial<NodePoolOptions>;

function cluster(props: Partial<VirtualClusterProps> = {}) {
  const { stack, host } = testStack();
  const cluster = new VirtualCluster(stack, "c", { host, ...props });
  const add = (options: Options = {}, id = "p") => cluster.addNodePool(id, { instanceTypes: ["t3.large"], ...options });
  return { stack, cluster, add, network: cluster.network as Network };
}

function pool(options?: Options, props?: Partial<VirtualClusterProps>) {
  const { stack, add, cluster: made } = cluster(props);
  add(options);
  // For CoreDNS.
  if (options?.taints) made.addMachineClass("plain").addMachine("plain");
  const config = synth(stack);
  const groups = resources(config, "aws_autoscaling_group");
  return {
    config,
    groups,
    name: made.clusterName,
    template: resource(config, "aws_launch_template"),
    tags: Object.fromEntries(groups[0].tag.map(({ key, value }) => [key, value])),
    userData: Object.entries<string>(config.locals).find(([name]) => name.includes("user-data"))![1],
  };
}

const rules = (config, direction: string) =>
  resources(config, `aws_vpc_security_group_${direction}_rule`, "/nodes/").map(
    (it) => `${it.ip_protocol} ${it.from_port ?? "*"} ${it.cidr_ipv4 ?? (it.prefix_list_id ? "s3" : "nodes")}`,
  );

describe("by default", () => {
  const { config, template, groups, tags, userData, name } = pool();

  test("the disk is encrypted, pods cannot reach the node's role, and there is no SSH key", () => {
    expect(template.block_device_mappings).toMatchObject([
      { device_name: "/dev/sda1", ebs: { encrypted: "true", volume_type: "gp3", volume_size: 50 } },
    ]);
    expect(template.metadata_options).toMatchObject({ http_tokens: "required", http_put_response_hop_limit: 1 });
    expect(template).not.toHaveProperty("key_name");
  });

  test("the image is one build, so a newer one changes no plan", () => {
    const [image] = Object.values<any>(config.data.aws_ssm_parameter);
    expect(image.name).toMatch(/\/24\.04\/stable\/\d{8}\/amd64\//);
  });

  test("the group names the template's numeric version, and has a fixed size", () => {
    const [group] = groups;
    const { version } = group.mixed_instances_policy.launch_template.launch_template_specification;
    expect(version).toMatch(/\.latest_version\}$/);
    expect(group).toMatchObject({ min_size: 1, max_size: 1, suspended_processes: ["AZRebalance"] });
    expect(group.desired_capacity).toBe(1);
    expect(Object.keys(tags).filter((key) => key.includes("autoscaler"))).toEqual([]);
  });

  test("a refresh launches first, waits for the new node, and drains the old", () => {
    expect(groups[0].instance_refresh.preferences.min_healthy_percentage).toBe(100);
    expect(groups[0].initial_lifecycle_hook).toMatchObject([
      { lifecycle_transition: "autoscaling:EC2_INSTANCE_LAUNCHING", default_result: "ABANDON" },
      { lifecycle_transition: "autoscaling:EC2_INSTANCE_TERMINATING", default_result: "CONTINUE" },
    ]);
  });

  test("instances launch after routes, rules, their role's policy and the keeper, and end before them", () => {
    for (const part of ["aws_route.c_network_private", "_out-anywhere_", "aws_iam_role_policy.c_nodes", "c_keeper"]) {
      expect(groups[0].depends_on).toContainEqual(expect.stringContaining(part));
    }
  });

  test("exactly one security group carries Kubernetes' tag", () => {
    const owner = `kubernetes.io/cluster/${name}`;
    expect(resources(config, "aws_security_group").filter((it) => it.tags[owner])).toHaveLength(1);
    expect(tags).toMatchObject({ "virtual-clusters/cluster": name, "virtual-clusters/pool": "p" });
  });

  test("the user data names the join secret and never reads it, and no partition is fixed", () => {
    expect(userData).toMatch(/aws_secretsmanager_secret\.[\w-]+\.arn/);
    expect(config.data).not.toHaveProperty("aws_secretsmanager_secret_version");
    expect(resource(config, "aws_iam_role_policy", "/pool-p/").policy).not.toMatch(/arn:aws|amazonaws\.com/);
  });

  test("nodes open only the overlay and the kubelet to each other", () => {
    expect(rules(config, "ingress").sort()).toEqual(["tcp 10250 nodes", "udp 8472 nodes"]);
    expect(rules(config, "egress")).toEqual(["-1 * 0.0.0.0/0"]);
  });
});

test("with the user's own CNI, nodes open everything to each other", () => {
  expect(rules(pool({}, { cni: "none" }).config, "ingress")).toEqual(["-1 * nodes"]);
});

test("outbound can be narrowed to HTTPS, or to the VPC", () => {
  const between = ["tcp 10250 nodes", "udp 8472 nodes"];
  expect(rules(pool({}, { nodes: { outbound: "https" } }).config, "egress").sort()).toEqual(
    [...between, "tcp 443 0.0.0.0/0", "tcp 8132 0.0.0.0/0"].sort(),
  );
  expect(rules(pool({}, { nodes: { outbound: "vpc" }, endpoint: { internal: true } }).config, "egress").sort()).toEqual(
    [...between, "tcp 443 10.0.0.0/16", "tcp 8132 10.0.0.0/16", "tcp 443 s3"].sort(),
  );
  expect(() => cluster({ nodes: { outbound: "vpc" } })).toThrow("Make the endpoint internal");
});

test("each option reaches the template, the group or the user data", () => {
  const { config, template, groups, userData } = pool(
    {
      instanceTypes: ["m7g.large", "m6g.large"],
      spot: true,
      diskGiB: 77,
      tags: { team: "search" },
      image: NodeImage.ubuntu("20251022"),
      kubernetesVersion: "1.33",
      kubelet: { maxPods: 33 },
      kubeletFlags: { v: "4" },
      joinTimeoutSeconds: 123,
      preInstallCommands: ["first"],
      preJoinCommands: ["second"],
      postJoinCommands: ["third"],
      cloudConfig: { packages: ["nfs-common"] },
      launchTemplate: { monitoring: { enabled: true } },
      autoScalingGroup: { maxInstanceLifetime: 86_400 },
    },
    { nodes: { software: { mirror: "https://mirror.example.org/" } } },
  );
  expect(Object.values<any>(config.data.aws_ssm_parameter)[0].name).toContain("/20251022/arm64/");
  expect(template).toMatchObject({ monitoring: { enabled: true }, tags: { team: "search" } });
  expect(template.block_device_mappings[0].ebs.volume_size).toBe(77);
  expect(groups).toMatchObject([{ capacity_rebalance: true, max_instance_lifetime: 86_400 }]);
  expect(groups[0].mixed_instances_policy).toMatchObject({
    instances_distribution: { on_demand_percentage_above_base_capacity: 0 },
    launch_template: { override: [{ instance_type: "m7g.large" }, { instance_type: "m6g.large" }] },
  });
  const kubelet = "https://mirror.example.org/release/v1.33.4/bin/linux/arm64/kubelet";
  for (const part of [kubelet, '"maxPods":33', '"v":"4"', ":123", '"first"', '"second"', '"third"', '"nfs-common"']) {
    expect(userData).toContain(part);
  }
});

test("an image of the user's gives the root device's name, so that the root is what gets encrypted", () => {
  const { template } = pool({ image: NodeImage.fromId("ami-0123") });
  expect(template.image_id).toBe("ami-0123");
  expect(template.block_device_mappings[0].device_name).toMatch(/data\.aws_ami\..*\.root_device_name/);
});

test("no two pinned files share a checksum, and the user's takes the place of one only", () => {
  const sums = Object.values(CHECKSUMS).flatMap(Object.values).flatMap(Object.values);
  expect([...new Set(sums)].filter((sum) => /^[0-9a-f]{64}$/.test(sum))).toEqual(sums);
  const pinned = softwareFiles("1.36", "amd64");
  expect(Object.values(pinned).filter(({ sha256 }) => !sums.includes(sha256))).toEqual([]);
  const checksums = { amd64: { runc: { "1.4.3": "ab", "1.4.2": "ef" } }, arm64: { kubelet: { "1.36.4": "cd" } } };
  expect(softwareFiles("1.36", "amd64", { checksums })).toEqual({ ...pinned, runc: { ...pinned.runc, sha256: "ab" } });
});

describe("a pool that scales", () => {
  test("tells the autoscaler at size 0 what its nodes would be like", () => {
    const { tags, name } = pool({
      minSize: 0,
      maxSize: 3,
      labels: { "example.org/gpu": "a10" },
      taints: [
        { key: "gpu", value: "yes", effect: "NoSchedule" },
        { key: "bare", effect: "NoExecute" },
      ],
    });
    expect(tags).toMatchObject({
      "k8s.io/cluster-autoscaler/enabled": "true",
      [`k8s.io/cluster-autoscaler/${name}`]: "owned",
      "k8s.io/cluster-autoscaler/node-template/label/example.org/gpu": "a10",
      "k8s.io/cluster-autoscaler/node-template/label/virtual-clusters/pool": "p",
      "k8s.io/cluster-autoscaler/node-template/taint/gpu": "yes:NoSchedule",
      "k8s.io/cluster-autoscaler/node-template/taint/bare": ":NoExecute",
    });
  });

  test("has a group for each size, where a fixed pool has one for all", () => {
    const types = ["m5.xlarge", "t3.large", "g5.xlarge", "m6i.large"];
    expect(planGroups(types, 2, 10)).toEqual([
      { key: "group", instanceTypes: ["t3.large", "m6i.large"], minSize: 2, maxSize: 4 },
      { key: "group-4cpu-16gib", instanceTypes: ["m5.xlarge"], minSize: 0, maxSize: 3 },
      { key: "group-g5-xlarge", instanceTypes: ["g5.xlarge"], minSize: 0, maxSize: 3 },
    ]);
    expect(planGroups(types, 2, 2)).toEqual([{ key: "group", instanceTypes: types, minSize: 2, maxSize: 2 }]);
  });

  test("keeps its bounds over all its groups, and its groups however the types are ordered", async () => {
    const all = ["t3.nano", "t3.large", "m5.large", "c5.large", "c5n.large", "r6i.4xlarge", "g5.xlarge"];
    const types = fc.shuffledSubarray(all, { minLength: 1 });
    await fc.assert(
      fc.property(types, fc.nat(30), fc.nat(30), (instanceTypes, min, more) => {
        const groups = planGroups(instanceTypes, min, min + more);
        const total = (bound: "minSize" | "maxSize") => groups.reduce((sum, group) => sum + group[bound], 0);
        expect([total("minSize"), total("maxSize")]).toEqual([min, min + more]);
        expect(groups.filter((group) => group.minSize > group.maxSize)).toEqual([]);
        const reversed = planGroups(instanceTypes.toReversed(), min, min + more);
        expect(reversed.map((it) => ({ ...it, instanceTypes: it.instanceTypes.toReversed() }))).toEqual(groups);
      }),
      { seed: 5, numRuns: 100 },
    );
  });
});

test("an instance type's name tells its architecture", () => {
  const arm = ["a1.large", "t4g.small", "c6gn.large", "g5g.xlarge", "im4gn.large", "p6e-gb200.36xlarge"];
  const x86 = ["t3a.large", "g4dn.xlarge", "g6e.xlarge", "gr6.4xlarge", "m7i-flex.large", "p6-b200.48xlarge"];
  expect([...arm, ...x86].filter((type) => architectureOf(type) === "arm64")).toEqual(arm);
});

describe("a pool's place in the network", () => {
  test("in a tier on the internet gateway, nodes have public addresses and the user's groups", () => {
    const { stack, add, network } = cluster();
    network.addTier("dmz", { slot: 1, egress: "internet" });
    add({ subnetTier: "dmz", securityGroups: [new SecurityGroup(stack, "web", { network, description: "Web" })] });
    const config = synth(stack);
    const template = resource(config, "aws_launch_template");
    expect(template.network_interfaces).toMatchObject([
      {
        associate_public_ip_address: "true",
        security_groups: [/c_nodes_security/, /\.web_/].map((it) => expect.stringMatching(it)),
      },
    ]);
    expect(template).not.toHaveProperty("vpc_security_group_ids");
    expect(resource(config, "aws_autoscaling_group").vpc_zone_identifier.join()).toMatch(/dmz_zone-1.*dmz_zone-2/);
  });

  test("in an existing VPC, a subnet that hands out public addresses gives nodes none", () => {
    const { stack, host } = testStack();
    const subnetIds = { private: ["subnet-1", "subnet-2"] };
    const network = Network.fromAttributes(stack, "net", { vpcId: "vpc-1", cidr: "10.1.0.0/16", subnetIds });
    new VirtualCluster(stack, "c", { host, network }).addNodePool("p", {
      instanceTypes: ["t3.large"],
      subnetIds: ["subnet-2"],
    });
    const config = synth(stack);
    expect(resource(config, "aws_launch_template").network_interfaces[0].associate_public_ip_address).toBe("false");
    expect(resource(config, "aws_autoscaling_group").vpc_zone_identifier).toEqual(["subnet-2"]);
  });

  test("more interfaces follow the first", () => {
    const { template } = pool({ extraInterfaces: [{ securityGroups: [{ securityGroupId: "sg-2" }], type: "efa" }] });
    expect(template.network_interfaces).toMatchObject([
      { device_index: 0 },
      { device_index: 1, interface_type: "efa", security_groups: ["sg-2"], delete_on_termination: "true" },
    ]);
  });

  test("a place with no way to the endpoint is refused", () => {
    const { add, network } = cluster({ endpoint: { allowedCidrs: ["203.0.113.0/24"] } });
    network.addTier("closed", { slot: 1, egress: "none" });
    expect(() => add({ subnetTier: "public" }, "a")).toThrow("not on the endpoint's allowedCidrs");
    expect(() => add({ subnetTier: "closed" }, "b")).toThrow("no way to the endpoint");
    expect(() => add({ subnetTier: "public", publicAddress: false }, "c")).toThrow("no way to the endpoint");
  });
});

test("long and odd ids give valid, distinct names and labels", () => {
  const { stack, add } = cluster();
  const pools = ["x".repeat(80), `${"x".repeat(80)}y`, "GPU nodes (α)", "security"].map((id) => add({}, id));
  const config = synth(stack);
  for (const type of ["aws_launch_template", "aws_autoscaling_group", "aws_iam_instance_profile"]) {
    expect(
      new Set(
        resources(config, type).map((it) => /^[a-z][a-z0-9-]{2,64}(?=$|\$\{)/.exec(it.name ?? it.name_prefix)![0]),
      ).size,
    ).toBe(4);
  }
  expect(new Set(pools.map((it) => /^[a-z][a-z0-9-]{0,62}$/.exec(it.poolName)![0])).size).toBe(4);
  expect(() => add({}, "security")).toThrow('there is a pool "security" already');
});
