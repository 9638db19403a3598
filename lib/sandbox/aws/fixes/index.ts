import type { Handler } from "../handler";
import { aclIcmp } from "./acl-icmp";
import { bucketTags } from "./bucket-tags";
import { distributionConfigs } from "./distributions";
import { instanceTypes } from "./instance-types";
import { launchTemplateTags } from "./launch-template-tags";
import { privateLinkRules } from "./load-balancers";
import { keepMixedInstances } from "./mixed-instances";
import { ruleDescriptions } from "./rule-descriptions";
import { sharedSecrets } from "./shared-secrets";
import { tlsOnlyBuckets } from "./tls-only-buckets";
import { ubuntuImages } from "./ubuntu-images";

/** Where moto differs from AWS in a way that a stack would notice. */
export function fixes(): Handler[] {
  return [
    aclIcmp(),
    bucketTags,
    distributionConfigs(),
    instanceTypes(),
    privateLinkRules(),
    keepMixedInstances(),
    launchTemplateTags,
    ruleDescriptions(),
    sharedSecrets,
    tlsOnlyBuckets(),
    ubuntuImages(),
  ];
}
