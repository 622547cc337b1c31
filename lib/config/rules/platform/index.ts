import { checkExemption, checkPrincipals, checkSafety, checkTags, checkTagText } from "./azure";
import { checkPrivateZone, checkSystemPool } from "./cluster";
import { checkExistingGroup, checkExistingKeys } from "./existing";
import { checkMixedUpIds, checkReservedWords, checkResourceIds, checkStateGroup } from "./names";
import { checkApiServer, checkRanges, checkSubnets } from "./network";
import { checkAuthorizedRanges, checkOutbound, checkRangeKinds, checkRoom } from "./network-doubts";
import { checkCnpg, checkIstio, checkKubernetes, checkLocation } from "./versions";

export const PLATFORM_RULES = [
  ...[checkExistingGroup, checkExistingKeys],
  ...[checkTags, checkTagText, checkPrincipals, checkSafety, checkExemption],
  ...[checkResourceIds, checkReservedWords, checkStateGroup, checkMixedUpIds, checkSystemPool, checkPrivateZone],
  ...[checkRanges, checkApiServer, checkSubnets, checkRangeKinds, checkRoom, checkAuthorizedRanges, checkOutbound],
  ...[checkLocation, checkKubernetes, checkIstio, checkCnpg],
];
