import { createHash } from "node:crypto";
import { type Handler, json, parseJson } from "../handler";

const PARAMETER =
  /^\/aws\/service\/canonical\/ubuntu\/server\/[\d.]+\/stable\/(?:current|\d{8}(?:\.\d+)?)\/(amd64|arm64)\/hvm\/ebs-gp3\/ami-id$/;

const CANONICAL = "099720109477";

/** moto has none of Canonical's public parameters. Each release gets an image of its own in each region. */
export function ubuntuImages(): Handler {
  const architectures = new Map<string, string>();
  return async (request, next) => {
    if (request.service === "ssm" && request.action === "GetParameter") {
      const { Name } = parseJson<{ Name: string }>(request);
      const architecture = PARAMETER.exec(Name)?.[1];
      if (!architecture) return next(request);
      const Value = `ami-${createHash("sha256")
        .update(request.region + Name)
        .digest("hex")
        .slice(0, 17)}`;
      architectures.set(Value, architecture === "amd64" ? "x86_64" : "arm64");
      const ARN = `arn:aws:ssm:${request.region}::parameter${Name}`;
      return json({ Parameter: { ARN, Name, Value, Type: "String", DataType: "aws:ec2:image", Version: 1 } });
    }
    const ids = request.action === "DescribeImages" ? [...request.params.values()] : [];
    const id = ids.find((value) => architectures.has(value));
    if (!id) return next(request);
    const body = `<DescribeImagesResponse><imagesSet><item>
      <imageId>${id}</imageId><name>ubuntu</name><imageState>available</imageState><isPublic>true</isPublic>
      <imageOwnerId>${CANONICAL}</imageOwnerId><architecture>${architectures.get(id)}</architecture>
      <rootDeviceType>ebs</rootDeviceType><rootDeviceName>/dev/sda1</rootDeviceName>
      <virtualizationType>hvm</virtualizationType>
    </item></imagesSet></DescribeImagesResponse>`;
    return { status: 200, headers: { "content-type": "text/xml" }, body };
  };
}
