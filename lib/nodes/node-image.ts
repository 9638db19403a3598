import { DataAwsAmi } from "@cdktf/provider-aws/lib/data-aws-ami";
import { DataAwsSsmParameter } from "@cdktf/provider-aws/lib/data-aws-ssm-parameter";
import { Token } from "cdktf";
import type { Construct } from "constructs";
import type { Architecture } from "../contracts/checksums";
import { checkArguments } from "../core/check-arguments";
import { planCheck, refuse } from "../core/errors";
import { expr } from "../core/terraform";

const UBUNTU_SERIAL = "20261023";

/** An image as a launch template needs it. */
export interface ResolvedImage {
  readonly id: string;
  readonly rootDevice: string;
}

/** The machine image of a pool. Each names one build, so a plan stays empty when a newer one is published. */
export class NodeImage {
  /** Canonical's Ubuntu 24.04 server image with that serial. */
  public static ubuntu(serial: string = UBUNTU_SERIAL): NodeImage {
    checkArguments(undefined, "NodeImage.ubuntu", serial);
    return new NodeImage((scope, region, architecture) => {
      refuse(scope, [
        !Token.isUnresolved(serial) &&
          !/^\d{8}(\.\d+)?$/.test(serial) &&
          `image has the serial "${serial}". Name one build, like "${UBUNTU_SERIAL}".`,
      ]);
      const name = `/aws/service/canonical/ubuntu/server/24.04/stable/${serial}/${architecture}/hvm/ebs-gp3/ami-id`;
      return { id: new DataAwsSsmParameter(scope, "ubuntu", { region, name }).insecureValue, rootDevice: "/dev/sda1" };
    });
  }

  /** An image of your own, with systemd and cloud-init. Nodes install only the software that it lacks. */
  public static fromId(imageId: string): NodeImage {
    checkArguments(undefined, "NodeImage.fromId", imageId);
    return new NodeImage((scope, region, architecture) => {
      refuse(scope, [
        !Token.isUnresolved(imageId) &&
          !/^ami-[0-9a-f]+$/.test(imageId) &&
          `image has the id "${imageId}". Give an AMI's id, like "ami-0123456789abcdef0".`,
      ]);
      const wanted = architecture === "amd64" ? "x86_64" : architecture;
      const problem = `image ${imageId} is for ${expr`self.architecture`}, and the instance types are ${wanted}. Change one.`;
      // A disk setting under any other name than the root's would add a second disk, and leave the root unencrypted.
      const image = new DataAwsAmi(scope, "image", {
        region,
        filter: [{ name: "image-id", values: [imageId] }],
        includeDeprecated: true,
        lifecycle: { postcondition: [planCheck(scope, expr`self.architecture == ${wanted}`, problem)] },
      });
      return { id: imageId, rootDevice: image.rootDeviceName };
    });
  }

  /**
   * Looks the image up in a region.
   * @internal
   */
  public readonly lookUp: (scope: Construct, region: string, architecture: Architecture) => ResolvedImage;

  private constructor(lookUp: NodeImage["lookUp"]) {
    this.lookUp = lookUp;
  }
}
