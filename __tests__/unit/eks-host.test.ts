import { TerraformVariable } from "cdktf";
import { EksHost, HostServices, Network, S3State } from "cdktf-virtual-clusters";
import { resource, resources, synth, testStack } from "../support/synth";

const address = (config, type, pathPart) => `${type}.${resource(config, type, pathPart)["//"].metadata.uniqueId}`;

describe("EksHost", () => {
  test("each prop reaches its resource", () => {
    const { stack } = testStack();
    new EksHost(stack, "eks", {
      clusterName: "shared",
      network: new Network(stack, "net", { cidr: "10.7.0.0/16", region: "eu-west-1" }),
      kubernetesVersion: "1.33",
      nodes: { architecture: "arm64", instanceTypes: ["r7g.xlarge"], count: 5 },
      adminRoleArns: { ci: "arn:aws:iam::123456789012:role/ci" },
      allowedCidrs: ["203.0.113.0/24"],
      certManager: true,
      addonVersions: { "cert-manager": "v1.19.1-eksbuild.1" },
    });
    const config = synth(stack);
    expect(resource(config, "aws_eks_cluster")).toMatchObject({
      name: "shared",
      region: "eu-west-1",
      version: "1.33",
      vpc_config: { public_access_cidrs: ["203.0.113.0/24"] },
    });
    expect(resource(config, "aws_eks_node_group")).toMatchObject({
      ami_type: "AL2023_ARM_64_STANDARD",
      instance_types: expect.stringContaining('"r7g.xlarge"'),
      scaling_config: { desired_size: 5 },
    });
    expect(resource(config, "aws_eks_access_entry").principal_arn).toBe("arn:aws:iam::123456789012:role/ci");
    expect(resource(config, "aws_eks_addon", "cert-manager").addon_version).toBe("v1.19.1-eksbuild.1");
    expect(resources(config, "aws_vpc")).toHaveLength(1);
  });

  test("nothing is made before its predecessor goes, which would spread to the cluster", () => {
    const { stack } = testStack();
    new EksHost(stack, "eks", { clusterName: "shared", nodes: { spare: true } });
    expect(JSON.stringify(synth(stack))).not.toContain("create_before_destroy");
  });

  test("spare nodes sit a change out", () => {
    const { stack } = testStack();
    new EksHost(stack, "eks", { clusterName: "shared", nodes: { spare: true, count: 4 } });
    expect(resource(synth(stack), "aws_eks_node_group", "spare")).toMatchObject({
      node_group_name_prefix: "spare-",
      scaling_config: { desired_size: 4 },
      lifecycle: { ignore_changes: "all" },
    });
  });

  test("the EBS driver reaches only the host's own volumes", () => {
    const { stack } = testStack();
    new EksHost(stack, "eks", { clusterName: "shared", addonVersions: { "aws-ebs-csi-driver": "v1.58.0-eksbuild.1" } });
    const config = synth(stack);
    expect(resource(config, "aws_iam_role_policy_attachment", "storage").policy_arn).toMatch(
      /:iam::aws:policy\/AmazonEBSCSIDriverEKSClusterScopedPolicy$/,
    );
    // The policy knows the host by the tags of the session.
    expect(resource(config, "aws_eks_pod_identity_association", "storage").disable_session_tags).toBeUndefined();
  });

  test("an empty allow-list closes the public endpoint", () => {
    const { stack } = testStack();
    new EksHost(stack, "eks", { clusterName: "shared", allowedCidrs: [] });
    expect(resource(synth(stack), "aws_eks_cluster").vpc_config).toMatchObject({
      endpoint_public_access: false,
      endpoint_private_access: true,
    });
  });

  test("so does a variable that turns out to be empty", () => {
    const { stack } = testStack();
    const allowedCidrs = new TerraformVariable(stack, "office", { type: "list(string)" }).listValue;
    new EksHost(stack, "eks", { clusterName: "shared", allowedCidrs });
    expect(resource(synth(stack), "aws_eks_cluster").vpc_config).toMatchObject({
      endpoint_public_access: "${length(var.office) > 0}",
      public_access_cidrs: "${var.office}",
    });
  });

  // The emulator calls any add-on active. EKS would wait, and then fail.
  test("nodes come after their network plugin and their routes, and before the add-ons that need them", () => {
    const { stack } = testStack();
    new EksHost(stack, "eks", { clusterName: "shared" });
    const config = synth(stack);
    expect(resource(config, "aws_eks_node_group").depends_on).toEqual(
      expect.arrayContaining([
        address(config, "aws_eks_addon", "vpc-cni"),
        address(config, "aws_route", "private/zone-3"),
        address(config, "aws_eks_pod_identity_association", "storage"),
      ]),
    );
    expect(resource(config, "aws_eks_addon", "coredns").depends_on).toEqual([
      address(config, "aws_eks_node_group", ""),
    ]);
    expect(resources(config, "aws_eks_addon", "cert-manager")).toEqual([]);
  });

  test.each([
    [() => ({ clusterName: "-x" }), 'test/eks: clusterName "-x" is not an EKS name'],
    [() => ({ allowedCidrs: ["10.0.0.1"] }), 'allowedCidrs "10.0.0.1" is not an IPv4 range'],
    [() => ({ adminRoleArns: { ci: "ci" } }), `adminRoleArns has "ci". Give the role's ARN`],
    [() => ({ kubernetesVersion: "1.36.4" }), 'kubernetesVersion is "1.36.4". EKS chooses the patch release'],
    [() => ({ addonVersions: { "aws-ebs-csi-driver": "v1.57.1-eksbuild.1" } }), "Name v1.58.0 or later"],
    [() => ({ nodes: { count: 0 } }), "test/eks/nodes: count is 0"],
    [() => ({ nodes: { instanceTypes: [] } }), "instanceTypes is empty"],
    [() => ({ nodes: { instanceTypes: ["m7g.large"] } }), '"m7g.large", which is arm64, and architecture is "amd64"'],
    [(stack) => ({ network: new Network(stack, "net", { zones: 1 }) }), "EKS needs two"],
    [(stack) => ({ network: new Network(stack, "net", { nat: "none" }) }), "no NAT gateway"],
    [
      (stack) => ({ certManager: new TerraformVariable(stack, "v", {}).booleanValue }),
      "certManager is needed at synth",
    ],
  ])("refuses bad input %#", (props, message) => {
    const { stack } = testStack();
    expect(() => new EksHost(stack, "eks", { clusterName: "shared", ...props(stack) })).toThrow(message);
  });
});

describe("HostServices", () => {
  test("follows the host's stack, and installs the pinned chart", () => {
    const { app, stack: first } = testStack("first");
    const { stack } = testStack("second", app);
    new HostServices(stack, "services", { host: new EksHost(first, "eks", { clusterName: "shared" }) });
    expect(stack.dependsOn(first)).toBe(true);
    expect(resource(synth(stack), "helm_release")).toMatchObject({
      repository: "https://aws.github.io/eks-charts",
      chart: "aws-load-balancer-controller",
      version: expect.stringMatching(/^\d+\.\d+\.\d+$/),
    });
  });

  test("is refused in the host's own stack", () => {
    const { stack } = testStack();
    const host = new EksHost(stack, "eks", { clusterName: "shared" });
    expect(() => new HostServices(stack, "services", { host })).toThrow("Put HostServices in a second stack");
  });
});

describe("S3State", () => {
  test("encrypts and locks under the stack's own key", () => {
    const { stack } = testStack();
    new S3State(stack, { bucket: "state", region: "eu-west-1", prefix: "fleet/", kmsKeyArn: "arn:key" });
    expect(synth(stack).terraform.backend).toEqual({
      s3: {
        bucket: "state",
        region: "eu-west-1",
        key: "fleet/test.tfstate",
        encrypt: true,
        kms_key_id: "arn:key",
        use_lockfile: true,
      },
    });
  });

  test.each([
    [() => ({ bucket: "s3://state" }), "Give the name alone"],
    [() => ({ bucket: "state", prefix: "/fleet/" }), "has an empty folder name"],
    [(stack) => ({ bucket: new TerraformVariable(stack, "v", {}).stringValue }), "bucket is needed at synth"],
  ])("refuses bad input %#", (props, message) => {
    const { stack } = testStack();
    expect(() => new S3State(stack, props(stack))).toThrow(message);
  });
});
