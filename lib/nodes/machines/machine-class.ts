import { DataAwsSecretsmanagerSecretVersion } from "@cdktf/provider-aws/lib/data-aws-secretsmanager-secret-version";
import { SecretsmanagerSecret } from "@cdktf/provider-aws/lib/secretsmanager-secret";
import { SecretsmanagerSecretVersion } from "@cdktf/provider-aws/lib/secretsmanager-secret-version";
import { TerraformLocal } from "cdktf";
import { Construct } from "constructs";
import { withFile } from "../../contracts/cloud-init";
import {
  type MachineClassDocument,
  type MachineSeed,
  classSecretName,
  credentialFile,
} from "../../contracts/machine-classes";
import { DNS_LABEL } from "../../contracts/names";
import { CLUSTER_TAG, MACHINE_CLASS_LABEL } from "../../contracts/tags";
import { checkArguments } from "../../core/check-arguments";
import { planCheck, refuse, requireLiterals, unknownLengthProblem } from "../../core/errors";
import { expr, json } from "../../core/terraform";
import { cidrProblems } from "../../network/cidr";
import type { JoinContract } from "../join-contract";
import { SETTINGS_FILE, nodeFiles } from "../node-files";
import { type NodeOptions, checkNodeOptions } from "../node-options";
import { nodeSettings } from "../node-settings";
import { ARCHITECTURES } from "../software";
import { joinCloudConfig } from "../user-data";
import { isPrivate, parseSubnetAddress, subnetText } from "./addresses";
import { type NetworkDevice, deviceProblems, nodeDevice } from "./devices";
import { Machine, type MachineOptions } from "./machine";
import type { MachineRegistry } from "./registry";

const SECRET_LIMIT_BYTES = 65_536;

/** What the machines of a class have in common. */
export interface MachineClassOptions extends NodeOptions {
  /**
   * Their network interfaces.
   * @default - the machine keeps the network that it has
   */
  readonly devices?: readonly NetworkDevice[];
  /**
   * The IPv4 ranges that the machines are in. EC2 nodes let cluster traffic in from them.
   * @default - the private subnets of the machines' static addresses
   */
  readonly nodeCidrs?: readonly string[];
  /**
   * Puts a current join token into the user data, for a stack that creates the machines itself. The token then is in
   * Terraform's state and wherever the user data goes, until it expires within a day.
   * @default false
   */
  readonly includeToken?: boolean;
}

export interface MachineClassProps extends MachineClassOptions {
  readonly name: string;
  readonly contract: JoinContract;
  readonly region: string;
  readonly registry: MachineRegistry;
}

/** A kind of machine outside EC2, such as in vSphere or on bare metal, that joins a cluster. */
export class MachineClass extends Construct {
  /** Where `virtual-clusters join-command` reads the class from. */
  public readonly secret: SecretsmanagerSecret;
  private readonly userData: string;
  private readonly seeds: Record<string, MachineSeed> = {};

  /** @internal */
  constructor(
    scope: Construct,
    id: string,
    private readonly props: MachineClassProps,
  ) {
    super(scope, id);
    const { name, contract, region, devices = [], nodeCidrs = [], includeToken } = props;
    checkNodeOptions(this, props, contract.kubernetesVersion);
    requireLiterals(this, { devices });
    refuse(this, [unknownLengthProblem("nodeCidrs", nodeCidrs)]);
    for (const { name: device, routes, addressPools } of devices) {
      requireLiterals(this, { "a device's name": device, routes, addressPools });
    }
    refuse(this, [
      !DNS_LABEL.test(name) && `"${name}" cannot name a class. Use up to 63 lower-case letters, digits and dashes.`,
      ...cidrProblems("nodeCidrs", nodeCidrs),
      ...deviceProblems(devices),
    ]);
    nodeCidrs.forEach((cidr, index) => props.registry.admit(this, cidr, `${name}-${index + 1}`));

    // With no provider id and no cloud provider, the cloud controller and the autoscaler leave the node alone.
    const labels = {
      ...props.labels,
      [MACHINE_CLASS_LABEL]: name,
      "node.kubernetes.io/exclude-from-external-load-balancers": "",
    };
    const settings = {
      ...nodeSettings(contract, { ...props, labels }, ARCHITECTURES),
      nodeDevice: nodeDevice(devices)?.name,
    };
    const plain = new TerraformLocal(this, "user-data", joinCloudConfig(this, "machine", settings, props.cloudConfig))
      .asString;
    this.userData = includeToken ? this.userDataWithToken(settings) : plain;

    this.secret = new SecretsmanagerSecret(this, "secret", {
      region,
      name: classSecretName(contract.clusterName, name),
      description: `The seed files of the machine class ${name}. They hold no token.`,
      // Terraform can write it again, and a secret that lingered would block the name.
      recoveryWindowInDays: 0,
      tags: { [CLUSTER_TAG]: contract.clusterName },
    });
    this.publish({
      version: 1,
      joinSecret: { arn: contract.secret.secretArn, region: contract.secret.region },
      userData: plain,
      joinFiles: [...nodeFiles("machine").map((file) => file.path), SETTINGS_FILE],
      machines: this.seeds,
    });
  }

  /** Describes one machine. Its name is its host name and its node's. */
  public addMachine(name: string, options: MachineOptions = {}): Machine {
    checkArguments(this, "MachineClass.addMachine", name, options);
    const { contract, registry, devices = [], nodeCidrs } = this.props;
    requireLiterals(this, { "a machine's name": name });
    refuse(this, [
      Object.hasOwn(this.seeds, name) && `there is a machine "${name}" already. Give this one another name.`,
    ]);
    contract.demand?.add({ count: 1, taints: this.props.taints });
    const machine = new Machine(this, `machine-${name}`, {
      ...options,
      name,
      devices,
      clusterName: contract.clusterName,
      userData: this.userData,
    });
    registry.add(machine);
    this.seeds[name] = machine.seed;

    const addresses = nodeCidrs ? [] : (nodeDevice(machine.devices)?.addresses ?? []);
    // The overlay has no authentication, and a public subnet has strangers in it.
    for (const address of addresses.flatMap((it) => parseSubnetAddress(it) ?? []).filter(isPrivate)) {
      registry.admit(machine, subnetText(address), name);
    }
    return machine;
  }

  private userDataWithToken(settings: object): string {
    const { contract, cloudConfig } = this.props;
    refuse(this, [unknownLengthProblem("beside includeToken, cloudConfig.write_files", cloudConfig?.write_files)]);
    const { secretArn: secretId, region } = contract.secret;
    const current = new DataAwsSecretsmanagerSecretVersion(this, "token", {
      region,
      secretId,
      dependsOn: [...contract.ready],
    });
    const config = withFile(cloudConfig, credentialFile(current.secretString));
    return new TerraformLocal(this, "user-data-with-token", joinCloudConfig(this, "machine", settings, config))
      .asString;
  }

  private publish(document: MachineClassDocument): void {
    const value = new TerraformLocal(this, "document", expr`base64gzip(${json(document)})`).asString;
    const problem = `its machines' files are more than the ${SECRET_LIMIT_BYTES} bytes of a secret, gzipped. Split the class.`;
    new SecretsmanagerSecretVersion(this, "value", {
      region: this.props.region,
      secretId: this.secret.arn,
      secretString: value,
      lifecycle: { precondition: [planCheck(this, expr`length(${value}) <= ${SECRET_LIMIT_BYTES}`, problem)] },
    });
  }
}
