import type { AzureResource } from "../../../clients/azure/arm";

/** As much as it takes to ask Azure for a resource again. */
export interface Address {
  readonly id: string;
  readonly apiVersion: string;
}

/** Azure's answer, and the version of the API that gave it. */
export interface LiveResource extends AzureResource, Address {
  /** Of a role assignment, in which Azure has only the role's id. */
  readonly roleName?: string;
}

/** The type that an id spells, in lower case. Answers spell `type` in several ways, and some leave it out. */
export function typeOf(id: string): string {
  const parts = id.toLowerCase().split("/").slice(1);
  const provider = parts.findLastIndex((part, index) => part === "providers" && index % 2 === 0);
  if (provider < 0) return "microsoft.resources/resourcegroups";
  return [parts[provider + 1], ...parts.slice(provider + 2).filter((_, index) => index % 2 === 0)].join("/");
}

export function hasType({ id }: { readonly id: string }, type: string): boolean {
  return typeOf(id) === type.toLowerCase();
}
