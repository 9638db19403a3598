import { gzipSync } from "node:zlib";
import { type TerraformCondition, TerraformLocal } from "cdktf";
import { Construct } from "constructs";
import { CLOUD_CONFIG_HEADER, type CloudConfig } from "../contracts/cloud-init";
import { planCheck, refuse } from "../core/errors";
import { oncePerStack } from "../core/stack";
import { expr, json } from "../core/terraform";
import { JOIN_UNIT, type Platform, SETTINGS_FILE, nodeFiles } from "./node-files";

const EC2_LIMIT_BYTES = 16_384;

/** A cloud-config that joins a node, as text. JSON is YAML, and Terraform's JSON is the same in every version. */
export function joinCloudConfig(
  scope: Construct,
  platform: Platform,
  settings: object,
  extra: CloudConfig = {},
): string {
  const shared = oncePerStack(
    scope,
    `${platform}-files`,
    (parent, id) => new TerraformLocal(parent, id, expr`${nodeFiles(platform)}`),
  );
  const own = [{ path: SETTINGS_FILE, permissions: "0600", content: json(settings) }];
  const start = ["systemctl", "enable", "--now", "--no-block", JOIN_UNIT];
  return `${CLOUD_CONFIG_HEADER}${json({
    ...extra,
    write_files: expr`concat(${shared.asString}, ${own}, ${extra.write_files ?? []})`,
    runcmd: expr`concat(${extra.runcmd ?? []}, ${[start]})`,
  })}\n`;
}

/** An instance's user data: the cloud-config, gzipped to fit EC2's limit. */
export class UserData extends Construct {
  public readonly base64: string;
  /** The size check again, with the values that only Terraform knows. */
  public readonly fits: TerraformCondition;

  constructor(scope: Construct, id: string, settings: object, extra?: CloudConfig) {
    super(scope, id);
    const tooLarge = (bytes: number | string): string =>
      `the user data is ${bytes} bytes gzipped, and EC2 takes ${EC2_LIMIT_BYTES}. ` +
      "Move long commands and files into the image, or have a command download them.";
    const { length } = gzipSync(JSON.stringify([nodeFiles("ec2"), settings, extra]));
    refuse(scope, [length > EC2_LIMIT_BYTES && tooLarge(length)]);

    const text = joinCloudConfig(this, "ec2", settings, extra);
    this.base64 = new TerraformLocal(this, "gzipped", expr`base64gzip(${text})`).asString;
    const bytes = expr`floor(length(replace(${this.base64}, "=", "")) * 3 / 4)`;
    this.fits = planCheck(scope, expr`${bytes} <= ${EC2_LIMIT_BYTES}`, tooLarge(bytes));
  }
}
