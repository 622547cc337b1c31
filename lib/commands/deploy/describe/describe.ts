import type { Change } from "../../../clients/terraform/events";
import type { PlannedResource } from "../../../clients/terraform/stack";
import type { State } from "../../../clients/terraform/state";
import { taskOf } from "../../../inventory/deployed";
import type { Inventory } from "../../../inventory/inventory";
import { isTemplateDeployment } from "../../../inventory/stack-json";
import type { Environment } from "../../../model/environment";
import { AUDIT_SETTING } from "../../../model/marks";
import { unique } from "../../../records";
import { isKept } from "../../../runtime/helm-marks";
import { attributeChanges, onlyRead, templateChanges, templateSummary } from "./azure";
import { deliveryChanges, isOfDelivery } from "./delivery";
import { differences, isUnknown, phrase } from "./differences";
import { describeGrant, type Directory, directoryOf, isGrant, withKnown, withNames } from "./grants";
import { fateOf, objectChanges, objectsIn, releaseChanges, routeIn, summaryOf } from "./releases";
import { secretChanges, secretsIn } from "./secrets";
import { type Resource, resourcesOf } from "./subjects";

/** All that is known of a layer's plan. */
export interface PlanFacts {
  readonly environment: Environment;
  readonly inventory: Inventory;
  readonly state: State;
  readonly changes: readonly Change[];
  /** Terraform's own account, which also has what was changed by hand. It costs a process, so it may be missing. */
  readonly planned?: readonly PlannedResource[];
}

type Changed = Resource & Change;

/** Adds, changes, replaces, deletes, or lets go of without deleting. */
type Sign = "+" | "~" | "±" | "-" | "·";

interface Item {
  readonly sign: Sign;
  readonly title: string;
  readonly phrases: readonly string[];
}

interface Context {
  readonly planned: ReadonlyMap<string, PlannedResource["change"]>;
  /** The names of the resource groups that the plan deletes. */
  readonly doomedGroups: readonly unknown[];
}

const KINDS = ["platform", "pool", "operator", "database", "secret", "app", "own"];
const COUNTED = { "+": "add", "~": "change", "±": "replace", "-": "delete", "·": "forget" };
const MOST_PHRASES = 12;
/** What must be read, however much else changes beside it. */
const GRAVE = /^(deletes|replaces|repairs|waits) |no longer|stops /;
const UNEXPLAINED = "differs from its record in a way that only --verbose shows";
const ALSO: Readonly<Record<string, string>> = { StatefulSet: ", but not its disks", NodePool: ", with its nodes" };
const AUDIT = { create: "logs.audit false → true", delete: "logs.audit true → false, which stops the audit log" };
const STATE_ONLY: Readonly<Record<string, string>> = {
  import: "exists already, and is adopted",
  move: "is renamed in the state only",
  remove: "is no longer managed, and stays",
  forget: "is no longer managed, and stays",
};

const isSecret = ({ before, after }: Resource): boolean => secretsIn(after ?? before).length > 0;

/** A wait, or a marker that only keeps Terraform's books. Replacing one replaces nothing that runs. */
function isMarker(resource: Resource): boolean {
  return resource.entry.type === "terraform_data" && !isSecret(resource) && resource.title !== resource.address;
}

/** Whether only Terraform's own plan can say all that differs in it. */
export function needsTerraform({ type, kind }: Resource["entry"], { address, action }: Change): boolean {
  if (isGrant(type)) return kind === "own" || address.startsWith("module.");
  const isKnown = type === "helm_release" || type === "terraform_data" || isTemplateDeployment(type);
  return !isKnown && (action === "update" || action === "replace");
}

function typeOf({ entry }: Resource): string {
  return entry.type.replace(/^(azurerm|kubernetes)_|_v1$/g, "").replaceAll("_", " ");
}

/** `log analytics workspace log-demo-dev`. */
function nounOf(resource: Resource): string {
  const { name } = { ...resource.after, ...resource.before };
  return name && !isUnknown(name) ? `${typeOf(resource)} ${name}` : typeOf(resource);
}

function instanceOf({ address }: Resource): string {
  return /\["(.*)"\]$/.exec(address)?.[1] ?? "";
}

function markerChanges(each: Changed, leastVersion?: string): string[] {
  const { entry, action, before, after } = each;
  if (entry.role === "revision") return action === "delete" ? [] : templateChanges(each, leastVersion);
  if (entry.role === "teardown" && action !== "create" && action !== "update") {
    return [`stops any database on pool ${instanceOf(each)}, and keeps its disks`];
  }
  // The one marker with neither a role nor a task holds `protect`.
  if (entry.role || taskOf(after ?? before)) return [];
  return [`${instanceOf(each)} is ${action === "delete" ? "no longer " : ""}protected`];
}

/** What one address adds to the account of a thing that is there both before and after. */
function changesOf(each: Changed, context: Context, leastVersion?: string): string[] {
  const { address, title, entry, action, before, after } = each;
  const part = title === address || title === typeOf(each) ? "" : `${nounOf(each)}: `;
  const isRelease = entry.type === "helm_release";
  if (action === "repair") return [];
  if (STATE_ONLY[action]) return [isRelease ? STATE_ONLY[action] : part + STATE_ONLY[action]];
  if (isSecret(each)) return secretChanges(action === "delete" ? { ...each, after: undefined } : each);
  if (isMarker(each)) return markerChanges(each, leastVersion);
  if (isTemplateDeployment(entry.type) && title !== address) {
    if (action === "delete") return ["a template is no longer managed; what it made stays in Azure"];
    return before ? differences(before.tags, after?.tags, "tags").map(phrase) : [];
  }
  if (action === "create" && before) {
    return [isRelease ? "installed again, as it is gone from the cluster" : `${part}made again, as it is gone`];
  }
  if (isOfDelivery(each) && action !== "replace") return deliveryChanges(each);
  if (action === "create" || action === "delete") {
    if (part && String((after ?? before)?.name).startsWith(AUDIT_SETTING)) return [AUDIT[action]];
    const objects = objectsIn(action === "create" ? after : before);
    if (objects.length === 0) return [`${action === "create" ? "adds" : "deletes"} ${nounOf(each)}`];
    return action === "create" ? objectChanges(each, [], objects) : objects.map(fateOf);
  }
  const found = isRelease
    ? releaseChanges(each)
    : attributeChanges(each, context.planned.get(address)).map((text) => part + text);
  if (action !== "replace") return found.length > 0 ? found : [isRelease ? UNEXPLAINED : part + UNEXPLAINED];
  if (isRelease && objectsIn(before).some(isKept)) return ["its Helm release is made again; its data stays", ...found];
  if (isTemplateDeployment(entry.type)) return ["deployed again, which deletes nothing", ...found];
  const replaced = isRelease ? routeIn(before) : part && nounOf(each);
  return [`replaces ${replaced || "it"}: deleted first, then made again`, ...found];
}

function creation(members: readonly Changed[], leastVersion?: string): string[] {
  return members.flatMap((each) => {
    if (each.entry.type === "helm_release") return summaryOf(each.after ?? {});
    if (each.entry.role === "revision") return templateSummary(each, leastVersion);
    if (each.entry.kind !== "secret") return [];
    return secretsIn(each.after).map(({ keys }) => `keys ${Object.keys(keys).join(", ")}`);
  });
}

/** What becomes of a thing of which every address is deleted. Some are only ever forgotten. */
function deletion(members: readonly Changed[], { doomedGroups }: Context): Pick<Item, "sign" | "phrases"> {
  const real = members.filter((each) => !isMarker(each));
  const objects = real.flatMap(({ entry, before }) => (entry.type === "helm_release" ? objectsIn(before) : []));
  const kept = objects.filter(isKept);
  const forgotten = (text: string): Pick<Item, "sign" | "phrases"> => ({ sign: "·", phrases: [text] });
  const deleted = (...phrases: string[]): Pick<Item, "sign" | "phrases"> => ({ sign: "-", phrases });

  if (kept.some(({ kind }) => kind === "Cluster"))
    return forgotten("no longer managed; its data and disks stay in the cluster");
  // An app or an operator goes, though a Secret that was made for it stays.
  if (real.some((each) => isSecret(each) && each.entry.kind !== "app" && each.entry.kind !== "operator"))
    return forgotten("no longer managed; stays in the cluster");
  if (kept.length > 0 && kept.length === objects.length) {
    return forgotten(`no longer managed; the cluster keeps ${kept.map(({ metadata }) => metadata.name).join(", ")}`);
  }
  if (members.some(onlyRead)) return forgotten("no longer checked; stays as it is");
  if (real.every(({ entry }) => isTemplateDeployment(entry.type))) {
    const goes = real.some(({ before }) => doomedGroups.includes(before?.resource_group_name));
    return goes ? deleted("deleted with its resource group") : forgotten("no longer managed; stays in Azure");
  }
  const group = real.find(({ entry }) => entry.type === "azurerm_resource_group");
  if (group) return deleted(`deletes ${group.before?.name}, with all that is in it`);
  const parts = real.filter(
    (each) => each.entry.type !== "helm_release" && each.title !== each.address && !isSecret(each),
  );
  const nouns = unique(parts.map(parts.length === 1 ? nounOf : typeOf));
  const stops = members.filter(({ entry }) => entry.role === "teardown").flatMap((each) => markerChanges(each));
  const also = objects.map(({ kind }) => ALSO[kind]).find(Boolean) ?? "";
  return deleted(...stops, nouns.length > 0 ? `deletes ${nouns.join(", ")}` : `deleted${also}`, ...kept.map(fateOf));
}

/** @param recorded How many addresses of the thing the state has. */
function itemOf(title: string, members: readonly Changed[], recorded: number, context: Context): Item | undefined {
  const leastVersion = members.find(({ entry }) => entry.role === "cluster")?.entry.kubernetesVersion;
  const real = members.filter((each) => !isMarker(each));
  const all = (action: string): boolean => real.length > 0 && members.every((each) => each.action === action);
  if (recorded === 0 && all("create")) return { sign: "+", title, phrases: creation(members, leastVersion) };
  if (recorded <= members.length && all("delete")) return { title, ...deletion(members, context) };

  const repairs = members.flatMap((each) =>
    each.drift ? `${isMarker(each) ? "waits again, as it is not healthy" : "repairs drift"}: ${each.drift}` : [],
  );
  const phrases = [...repairs, ...members.flatMap((each) => changesOf(each, context, leastVersion))];
  if (phrases.length === 0 && real.every(isOfDelivery)) return undefined;
  if (phrases.length === 0) {
    phrases.push(real.some(isSecret) ? "written again" : "deployed again in place, which deletes nothing");
  }
  return { sign: phrases.some((text) => text.startsWith("replaces ")) ? "±" : "~", title, phrases };
}

function grantItem(grant: Changed, directory: Directory, { planned }: Context): Item {
  const { address, entry, action, drift, before } = grant;
  const after = withKnown(grant.after, planned.get(address)?.after);
  const [was, is = `what ${address} asks for`] = [before, after].map((body) => body && describeGrant(directory, body));
  const own = entry.kind === "own" && entry.type !== "azurerm_role_assignment" ? ` (${address})` : "";
  const item = (sign: Sign, title: string, ...phrases: string[]): Item => ({ sign, title: title + own, phrases });
  if (action === "delete" && !was) return item("-", withNames(directory, drift ?? address), "revoked");
  if (action === "delete") return item("-", `revoke ${was}`);
  if (action === "create") return item("+", `grant ${is}`);
  const earlier = was && was !== is ? [`was ${was}`] : [];
  if (action === "replace") return item("±", `grant ${is}`, "revoked first, then granted again", ...earlier);
  return item("~", `grant ${after ? is : was}`, STATE_ONLY[action] ?? "changed in place", ...earlier);
}

function linesOf({ sign, title, phrases: all }: Item): string[] {
  const phrases = unique(all);
  const shown = phrases.filter((text, index) => index < MOST_PHRASES || GRAVE.test(text));
  if (shown.length < phrases.length) shown.push(`and ${phrases.length - shown.length} more, which --verbose shows`);
  const line = `  ${sign} ${title}${shown.length > 0 ? `: ${shown.join("; ")}` : ""}`;
  return shown.length < 2 || line.length < 80 || sign === "-"
    ? [line]
    : [`  ${sign} ${title}:`, ...shown.map((text) => `      ${text}`)];
}

/** One line for all that changes nothing but Terraform's own books. */
function bookkeeping(unchanged: ReadonlyMap<string, readonly Changed[]>, outputs: readonly Change[]): string[] {
  const verbOf = (members: readonly Changed[]): string => {
    if (members.every(({ action }) => action === "delete")) return "drops the checks of";
    return members.some(({ after }) => taskOf(after)) ? "checks" : "updates its notes on";
  };
  const names = outputs.map(
    ({ address, action }) =>
      [`${action === "delete" ? "drops" : "updates"} the outputs`, address.slice("output.".length)] as const,
  );
  const parts = grouped([...[...unchanged].map(([title, members]) => [verbOf(members), title] as const), ...names]);
  const text = [...parts].map(([verb, titles]) => `${verb} ${titles.join(", ")}`).join("; ");
  return text ? [`    ${text}`] : [];
}

function grouped<Value>(pairs: readonly (readonly [string, Value])[]): Map<string, Value[]> {
  const groups = new Map<string, Value[]>();
  for (const [key, value] of pairs) (groups.get(key) ?? groups.set(key, []).get(key))?.push(value);
  return groups;
}

/** A layer's plan in the words of the environment file. Every change has a line, or is part of a thing that has one. */
export function describePlan(stack: string, { environment, inventory, state, changes, planned }: PlanFacts): string {
  const resourceAt = resourcesOf(inventory, state.resources);
  const outputs = changes.filter(({ address }) => address.startsWith("output."));
  const rank = ({ entry }: Resource): number => KINDS.indexOf(entry.kind);
  const changed = changes
    .filter(({ address }) => !address.startsWith("output."))
    .map((change) => ({ ...resourceAt(change.address), ...change }))
    .sort((a, b) => rank(a) - rank(b) || a.title.localeCompare(b.title));
  // A grant that no state records goes by its id in Azure.
  const grants = ({ address, entry }: Changed): boolean => address.startsWith("/") || isGrant(entry.type);
  const groups = changed.filter(({ entry, action }) => entry.type === "azurerm_resource_group" && action !== "update");
  const context = {
    planned: new Map(planned?.map(({ address, change }) => [address, change])),
    doomedGroups: groups.flatMap(({ before }) => before?.name ?? []),
  };

  const recorded = grouped(state.resources.map(({ address }) => [resourceAt(address).title, address]));
  const things = grouped(changed.filter((each) => !grants(each)).map((each) => [each.title, each]));
  const directory = directoryOf(environment, inventory, state.lookups);
  const items = changed.filter(grants).map((each) => grantItem(each, directory, context));
  // The platform's new parts share a line, where there is nothing to say of them but their names.
  const plain: Item[] = [];
  for (const [title, members] of things) {
    const item = itemOf(title, members, recorded.get(title)?.length ?? 0, context);
    if (!item) continue;
    const isPlain = item.phrases.length === 0 && members.every(({ entry }) => entry.kind === "platform");
    (isPlain ? plain : items).push(item);
    things.delete(title);
  }

  const counts = Object.entries(COUNTED).flatMap(([sign, verb]) => {
    const { length } = [...plain, ...items].filter((item) => item.sign === sign);
    return length > 0 ? `${length} to ${verb}` : [];
  });
  const heading = counts.join(", ") || (changes.length > 0 ? "nothing that runs will change" : "no changes");
  const shared = plain.length > 0 ? [`  + ${plain.map(({ title }) => title).join(", ")}`] : [];
  return [`${stack}: ${heading}`, ...shared, ...items.flatMap(linesOf), ...bookkeeping(things, outputs)].join("\n");
}
