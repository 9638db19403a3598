import type { Handler } from "../handler";
import { aclIcmp } from "./acl-icmp";
import { blockedEncryption } from "./blocked-encryption";
import { bucketTags } from "./bucket-tags";
import { crossRegionZones } from "./cross-region-zones";
import { distributionConfigs } from "./distributions";
import { instanceTypes } from "./instance-types";
import { launchTemplateTags } from "./launch-template-tags";
import { launchVersions } from "./launch-versions";
import { privateLinkRules } from "./load-balancers";
import { keepMixedInstances } from "./mixed-instances";
import { multipartChecksums } from "./multipart-checksums";
import { newerPolicies } from "./newer-policies";
import { ruleDescriptions } from "./rule-descriptions";
import { sharedSecrets } from "./shared-secrets";
import { tlsOnlyBuckets } from "./tls-only-buckets";
import { ubuntuImages } from "./ubuntu-images";

/** Where moto differs from AWS in a way that a stack would notice. */
export function fixes(): Handler[] {
  return [
    aclIcmp(),
    blockedEncryption(),
    bucketTags,
    crossRegionZones,
    distributionConfigs(),
    instanceTypes(),
    privateLinkRules(),
    keepMixedInstances(),
    launchTemplateTags,
    launchVersions(),
    multipartChecksums,
    newerPolicies(),
    ruleDescriptions(),
    sharedSecrets,
    tlsOnlyBuckets(),
    ubuntuImages(),
  ];
}
