import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import type { AgreedRole, ControllerName, Handoff } from "../contracts/handoff";
import { checkArguments } from "../core/check-arguments";
import { AwsEnvironment } from "../core/stack";
import { claimAgreedName } from "../identity/agreed-name";
import { Role, trustRole } from "../identity/role";
import { PERMISSIONS } from "./permissions";

/** The parts of a handoff that `ControllerRoles` needs. */
export interface ControllerRolesProps {
  /** The cluster whose resources the roles may change. */
  readonly clusterName: string;
  /** The region of the nodes. */
  readonly region: string;
  /** The handoff's `controllerRoles`. */
  readonly roles: Handoff["controllerRoles"];
}

/** In the account of a cluster's nodes: the roles through which its controllers act, from the host's account. */
export class ControllerRoles extends Construct {
  /** The role of each controller that is on, for further grants. */
  public readonly roles: Partial<Record<keyof Handoff["controllerRoles"], Role>> = {};
  /** Complete once the controllers can act. Nodes start after this, and end before it goes. */
  public readonly ready: ITerraformDependable[] = [];

  constructor(scope: Construct, id: string, props: ControllerRolesProps) {
    super(scope, id);
    checkArguments(this, "ControllerRoles", props);
    const { clusterName, region, roles } = props;

    const environment = AwsEnvironment.of(this);
    const place = { clusterName, region, partition: environment.partition, account: environment.account };
    for (const [name, { roleName, trustedRoleArn }] of Object.entries(roles) as [ControllerName, AgreedRole][]) {
      const role = new Role(this, name, { roleName, trust: [trustRole(this, trustedRoleArn)] });
      claimAgreedName(role, roleName, region);
      for (const statement of PERMISSIONS[name](place)) role.addToPolicy(statement);
      // Each pod waits until it sees the nodes' security group.
      role.addToPolicy({ actions: ["ec2:DescribeSecurityGroups"], resources: ["*"] });
      this.roles[name] = role;
      this.ready.push(role.policy);
    }
  }
}
