import pLimit from "p-limit";
import { type ArmClient, ArmError, type AzureResource, RESOURCES_API } from "../../../clients/azure/arm";
import { DrydockError } from "../../../errors";
import { isWithin } from "../../../inventory/grants/left-over";
import { ASSIGNMENTS, DEFINITIONS, ROLES_API } from "../../../inventory/grants/planned";
import { nameOf, resourceId } from "../../../model/ids";
import { type Address, hasType, type LiveResource, typeOf } from "./resource";
import { GOVERNANCE, knownType, type Part } from "./types";

const AT_ONCE = 8;

interface Provider {
  readonly resourceTypes?: readonly { readonly resourceType: string; readonly apiVersions?: readonly string[] }[];
}

function hasCode(error: unknown, codes: RegExp): boolean {
  return error instanceof ArmError && codes.test(error.code);
}

/** Reads resources whole. What has gone meanwhile is left out, and any other failure is thrown. */
export class LiveReader {
  private readonly limit = pLimit(AT_ONCE);
  private readonly shared = new Map<string, Promise<unknown>>();

  /** @param earlier What the last pull wrote. */
  constructor(
    private readonly arm: ArmClient,
    private readonly earlier: readonly Address[],
  ) {}

  async one({ id, apiVersion }: Address): Promise<LiveResource[]> {
    const found = await this.limit(() => this.arm.get<Partial<AzureResource>>(pathTo(id), apiVersion));
    return found ? [await this.labelled({ id, name: nameOf(id), ...found }, apiVersion)] : [];
  }

  /** All that a resource group holds. */
  async contents(group: string): Promise<LiveResource[]> {
    const listed = await this.limit(() => this.arm.list(`${pathTo(group)}/resources`, RESOURCES_API));
    return (await Promise.all(listed.map(({ id }) => this.whole(id)))).flat();
  }

  /** A resource, its children and its extensions. */
  async whole(id: string): Promise<LiveResource[]> {
    const known = knownType(id);
    if (!known) return this.ofOtherType(id);
    const found = await this.one({ id, apiVersion: known.apiVersion });
    const parts = found.length > 0 ? (known.parts ?? []) : [];
    return [found, ...(await Promise.all(parts.map((part) => this.part(id, part, known.apiVersion))))].flat();
  }

  /** The role assignments, policy assignments, exemptions and locks on a scope and below it. */
  async governance(scope: string): Promise<LiveResource[]> {
    return (await Promise.all(GOVERNANCE.map((part) => this.part(scope, part, RESOURCES_API)))).flat();
  }

  private async part(scope: string, part: Part, parentVersion: string): Promise<LiveResource[]> {
    const { path, apiVersion = parentVersion } = part;
    try {
      if (path.endsWith("/default")) return await this.one({ id: `${scope}/${path}`, apiVersion });
      const listed = await this.limit(() => this.arm.list(`${pathTo(scope)}/${path}`, apiVersion));
      const own = listed.filter(({ id }) => isWithin(id, scope));
      return await Promise.all(own.map((each) => this.labelled(each, apiVersion)));
    } catch (error) {
      // Neither a subscription that never registered the provider, nor an account of another kind, can have any.
      if (hasCode(error, /^(MissingSubscriptionRegistration|FeatureNotSupportedForAccount)$/)) return [];
      throw error;
    }
  }

  /** It keeps the version of the last pull, so that Azure's next one does not show as a change. */
  private async ofOtherType(id: string): Promise<LiveResource[]> {
    const [namespace = "", ...levels] = typeOf(id).split("/");
    // The tenant's list of versions needs no role on the subscription.
    const provider = await this.once<Provider>(namespace, `/providers/${namespace}`, RESOURCES_API);
    const type = provider?.resourceTypes?.find(({ resourceType }) => resourceType.toLowerCase() === levels.join("/"));
    const last = this.earlier.find((each) => each.id.toLowerCase() === id.toLowerCase())?.apiVersion;
    const rank = (version: string): number => (version === last ? 0 : /^[-\d]+$/.test(version) ? 1 : 2);
    const newestFirst = (type?.apiVersions ?? []).toSorted().reverse();
    for (const apiVersion of newestFirst.sort((a, b) => rank(a) - rank(b))) {
      try {
        return await this.one({ id, apiVersion });
      } catch (error) {
        // A new version reaches the regions one by one.
        if (!hasCode(error, /^(NoRegisteredProviderFound|InvalidApiVersionParameter)$/)) throw error;
      }
    }
    throw new DrydockError(`Azure offers no version of its API that reads ${id}`);
  }

  private async labelled(resource: AzureResource, apiVersion: string): Promise<LiveResource> {
    if (!hasType(resource, ASSIGNMENTS)) return { ...resource, apiVersion };
    const { scope, roleDefinitionId } = resource.properties ?? {};
    const guid = nameOf(String(roleDefinitionId));
    const role = await this.once<AzureResource>(guid, resourceId(String(scope), DEFINITIONS, guid), ROLES_API);
    return { ...resource, apiVersion, roleName: role?.properties?.roleName as string | undefined };
  }

  private once<Answer>(key: string, id: string, apiVersion: string): Promise<Answer | undefined> {
    const answer = this.shared.get(key) ?? this.limit(() => this.arm.get(pathTo(id), apiVersion));
    this.shared.set(key, answer);
    return answer as Promise<Answer | undefined>;
  }
}

/** Azure gives ids unescaped, and some types' names may hold what ends a URL's path. */
function pathTo(id: string): string {
  return id.replace(/[%#?\\]/g, encodeURIComponent);
}
