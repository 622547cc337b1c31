import { UserError } from "../../errors";
import { subscriptionScope } from "../../model/ids";
import type { Cloud } from "./cloud";
import { sendJson } from "./http";

export const SUBSCRIPTIONS_API = "2022-12-01";

/** The tenant to sign in to, where no file says: ARM_TENANT_ID, or the one that ARM names when it asks for a token. */
export async function tenantIdOf(subscriptionId: string, cloud: Cloud): Promise<string> {
  if (cloud.variables.ARM_TENANT_ID) return cloud.variables.ARM_TENANT_ID;
  const { resourceManager } = await cloud.endpoints();
  const url = `${resourceManager}${subscriptionScope(subscriptionId)}?api-version=${SUBSCRIPTIONS_API}`;
  const challenge = (await sendJson("GET", url)).headers.get("www-authenticate") ?? "";
  const [, tenantId] = /authorization_uri="[^"]*\/([-\da-f]{36})\/?"/i.exec(challenge) ?? [];
  if (tenantId) return tenantId;
  throw new UserError(`Azure names no tenant for the subscription ${subscriptionId}`, {
    next: "compare its id with `az account list`, or set ARM_TENANT_ID",
  });
}
