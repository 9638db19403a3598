import { IamInstanceProfile } from "@cdktf/provider-aws/lib/iam-instance-profile";
import { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import { Aspects } from "cdktf";
import type { IConstruct } from "constructs";
import { refuse, unlike } from "../core/errors";
import { text } from "../core/terraform";
import { hasAgreedName } from "./agreed-name";

/** What an organization asks of every role. */
export interface RoleDefaults {
  /**
   * The ARN of the policy that bounds them. It must allow what each role is granted.
   * @default - none
   */
  readonly permissionsBoundary?: string;
  /**
   * Their path, and that of instance profiles, like "/platform/". IAM replaces a role whose path changes.
   * @default "/"
   */
  readonly path?: string;
}

export function applyRoleDefaults(scope: IConstruct, { permissionsBoundary: boundary, path }: RoleDefaults): void {
  refuse(scope, [
    unlike(boundary, /^arn:[\w-]+:iam::(\d{12}|aws):policy\/\S+$/) &&
      `permissionsBoundary is "${boundary}". Give a policy's ARN, like "arn:aws:iam::111122223333:policy/boundary".`,
    unlike(path, /^\/([!-~]{1,510}\/)?$/) && `path is "${path}". Begin and end it with a slash, like "/platform/".`,
  ]);
  Aspects.of(scope).add({
    visit(node) {
      if (boundary !== undefined && node instanceof IamRole) node.permissionsBoundary = text(boundary);
      if (path === undefined || !(node instanceof IamRole || node instanceof IamInstanceProfile)) return;
      refuse(node, [
        path !== "/" &&
          hasAgreedName(node) &&
          "the platform assumes this role by an ARN that has no path. Leave path out where a SharedCluster is in scope.",
      ]);
      node.path = text(path);
    },
  });
}
