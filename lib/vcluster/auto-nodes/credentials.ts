import { DataAwsIamRoles } from "@cdktf/provider-aws/lib/data-aws-iam-roles";
import { type ITerraformDependable, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { checkArguments } from "../../core/check-arguments";
import { ConfigError, planCheck, refuse } from "../../core/errors";
import { NAME_LIMITS, uniqueName } from "../../core/names";
import { dependOn } from "../../core/ordering";
import { expr, textMap } from "../../core/terraform";
import type { IHostCluster } from "../../host/types";
import { type IEksCluster, PodIdentityRole } from "../../identity/pod-identity-role";
import { Role } from "../../identity/role";
import { KubernetesResource } from "../../kubernetes/resource";
import { PLATFORM_NAME, requirePlatform } from "../platform/prerequisite";
import { restartPlatform } from "./platform-restart";

/** The Platform that a provider is in. */
export interface ProviderPlace {
  readonly host: IHostCluster;
  readonly namespace: string;
  readonly providerName: string;
  /** A Node image. */
  readonly image: string;
}

/** Who the Platform is to AWS. It needs no permission of its own: it only assumes each cluster's launch role. */
export interface PlatformIdentity {
  readonly principalArn: string;
  readonly ready: readonly ITerraformDependable[];
}

/** How the Platform signs in to AWS to launch nodes. */
export class PlatformCredentials {
  /**
   * Makes the Platform's role and gives it to the Platform's pods, which are restarted once for that. EKS allows one
   * such role, so every other stack uses `sharedRole`.
   */
  public static podIdentity(): PlatformCredentials {
    return new PlatformCredentials((_, place) => {
      const id = `platform-role-${place.namespace}`;
      return (place.host.node.tryFindChild(id) as PlatformRole | undefined) ?? new PlatformRole(place.host, id, place);
    });
  }

  /** Uses the role that the Platform has already: the one that another stack's `podIdentity` made, or the one named. */
  public static sharedRole(roleName?: string): PlatformCredentials {
    checkArguments(undefined, "PlatformCredentials.sharedRole", roleName);
    return new PlatformCredentials((scope, place) => {
      const role = Role.fromName(scope, "platform-role", roleName ?? platformRoleName(eksCluster(place), place));
      return { principalArn: role.roleArn, ready: [] };
    });
  }

  /** Puts keys in the labelled Secret that the Platform reads. They are in Terraform's state too. */
  public static staticKeys(keys: {
    /** The IAM user that the keys belong to. */
    readonly principalArn: string;
    /** The key's id. */
    readonly accessKeyId: string;
    /** Its secret. Give it as a sensitive variable. */
    readonly secretAccessKey: string;
  }): PlatformCredentials {
    checkArguments(undefined, "PlatformCredentials.staticKeys", keys);
    const { principalArn, accessKeyId, secretAccessKey } = keys;
    return new PlatformCredentials((scope, { host, namespace, providerName }) => {
      refuse(
        scope,
        Object.entries({ principalArn, accessKeyId, secretAccessKey }).map(
          ([name, value]) => !value && `credentials has no ${name}. Give it, as a variable if it is secret.`,
        ),
      );
      const secret = new KubernetesResource(
        scope,
        "credentials",
        {
          apiVersion: "v1",
          kind: "Secret",
          metadata: { name: providerName, namespace, labels: { "terraform.vcluster.com/provider": providerName } },
          stringData: textMap({ AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey }),
        },
        { provider: host.kubernetes },
      );
      return { principalArn, ready: [secret] };
    });
  }

  /** @internal */
  public readonly create: (scope: Construct, place: ProviderPlace) => PlatformIdentity;

  private constructor(create: PlatformCredentials["create"]) {
    this.create = create;
  }
}

class PlatformRole extends Construct implements PlatformIdentity {
  public readonly principalArn: string;
  public readonly ready: readonly ITerraformDependable[];

  constructor(scope: Construct, id: string, place: ProviderPlace) {
    super(scope, id);
    const { host, namespace } = place;
    const cluster = eksCluster(place);
    const roleName = platformRoleName(cluster, place);
    // The path says which stack owns the role, so that a second stack stops at plan, not halfway through an apply.
    const path = `/virtual-clusters/${uniqueName(TerraformStack.of(this), NAME_LIMITS.role)}/`;
    const problem =
      "another stack made the Platform's role already, and EKS allows one. " +
      "Give this stack's NodeProvider credentials: PlatformCredentials.sharedRole().";
    const owned = expr`alltrue([for arn in self.arns : endswith(arn, ${`:role${path}${roleName}`})])`;
    const existing = new DataAwsIamRoles(this, "existing", {
      nameRegex: `^${roleName}$`,
      pathPrefix: "/virtual-clusters/",
      lifecycle: { postcondition: [planCheck(this, owned, problem)] },
    });

    const role = new PodIdentityRole(this, "role", { cluster, namespace, serviceAccount: PLATFORM_NAME, roleName });
    role.resource.path = path;
    dependOn(role.resource, [existing, requirePlatform(host, namespace)]);
    this.principalArn = role.roleArn;
    this.ready = [restartPlatform(this, { ...place, association: role.association })];
  }
}

function eksCluster({ host }: ProviderPlace): IEksCluster {
  if ("podIdentity" in host.podAccess) return host.podAccess.podIdentity;
  throw new ConfigError(
    host,
    "the host has no Pod Identity, so the Platform cannot get a role. " +
      "Give autoNodes a NodeProvider with credentials: PlatformCredentials.staticKeys(…).",
  );
}

/** The same from every stack. */
function platformRoleName(cluster: IEksCluster, { namespace }: ProviderPlace): string {
  return `vcluster-platform-${expr`substr(sha1(${`${cluster.clusterArn}/${namespace}`}), 0, 12)`}`;
}
