import type { Handler } from "../handler";
import { bucketTags } from "./bucket-tags";
import { privateLinkRules } from "./load-balancers";
import { ubuntuImages } from "./ubuntu-images";

/** Where moto differs from AWS in a way that a stack would notice. */
export function fixes(): Handler[] {
  return [bucketTags, privateLinkRules(), ubuntuImages()];
}
