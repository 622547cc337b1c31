import { hash } from "../../../model/names";

const LONGEST_NAME = 64;
/** Windows allows 260 characters, the way to the project among them. */
const LONGEST_PATH = 180;

/** A dot at either end, a device of Windows, or the name of another resource's file. */
const TRAPS = /^\.|\.$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|\.json$|^$/;

/** A name that is changed on the way gets a hash, so that no two become one. */
function safe(name: string): string {
  const plain = name.replace(/[^-\w.()]/g, "_");
  if (plain === name && name.length <= LONGEST_NAME && !TRAPS.test(name)) return name;
  return `${plain.replaceAll(".", "_").slice(0, LONGEST_NAME - 9)}~${hash(name)}`;
}

/**
 * The file of a resource, such as `rg-shop-dev/keyvault.vaults/kvshop.json`. It is in lower case: Azure ignores case
 * and does not keep it, and so do some file systems.
 * @param home The subscription that goes without saying.
 */
export function pathOf(id: string, home: string): string {
  const [, subscription = "", group, rest = ""] =
    /^(?:\/subscriptions\/([^/]+))?(?:\/resourcegroups\/([^/]+))?(.*)$/s.exec(id.toLowerCase()) ?? [];
  const top = `${group ? safe(group) : ""}${group && subscription === home.toLowerCase() ? "" : `@${safe(subscription)}`}`;
  const names: string[] = [];
  for (const parts = rest.split("/").slice(1); parts.length > 0;) {
    const provider = parts[0] === "providers" ? `${parts.splice(0, 2)[1]?.replace(/^microsoft\./, "")}.` : "";
    const [type = "", name = ""] = parts.splice(0, 2);
    names.push(safe(provider + type), safe(name));
  }
  const path = [top, ...names].join("/");
  return `${path.length <= LONGEST_PATH ? path : `${top}/${names.at(-1)}~${hash(id.toLowerCase())}`}.json`;
}
