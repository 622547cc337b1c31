import { isDeepStrictEqual } from "node:util";
import { carriedBy, wantedIn } from "../../inventory/carried";
import type { Entry } from "../../inventory/entry";
import type { Inventory } from "../../inventory/inventory";
import { type Block, isPrivileged, safeguardsIn } from "../../inventory/stack-json";
import { membersIn } from "../../model/argo-charts";
import type { StackChange } from "./changes";
import { droppedThings } from "./dropped";
import { code } from "./markdown";
import { watchedChanges } from "./watched";

export interface ResourceChange {
  readonly address: string;
  readonly action: "added" | "changed" | "removed";
  readonly before?: Block & Entry;
  readonly after?: Block & Entry;
}

export function actionOn(before: unknown, after: unknown): ResourceChange["action"] {
  return before ? (after ? "changed" : "removed") : "added";
}

export function resourceChanges({ before, after }: StackChange): ResourceChange[] {
  const byAddress = (stack?: Inventory): Map<string, Block & Entry> =>
    new Map(stack?.blocks.map((b) => [b.address, b]));
  const [old, now] = [byAddress(before), byAddress(after)];
  return [...new Set([...old.keys(), ...now.keys()])]
    .sort()
    .map((address): ResourceChange => {
      const [before, after] = [old.get(address), now.get(address)];
      return { address, action: actionOn(before, after), before, after };
    })
    .filter((change) => !isDeepStrictEqual(change.before?.body, change.after?.body));
}

function describePrivilege({ address, body }: Block): string {
  if (body.role_definition_name) {
    const { role_definition_name: role, principal_type: type, principal_id: principal, scope } = body;
    return `${code(`${role}`)} for ${code(`${type ?? ""} ${principal}`.trim())} on ${code(`${scope}`)}`;
  }
  if (body.exemption_category) {
    const rules = code(`${body.policy_definition_reference_ids ?? "every rule"}`);
    return `exemption of the whole cluster from ${rules}, until ${code(`${body.expires_on ?? "it is removed"}`)}`;
  }
  const excluded = JSON.stringify(safeguardsIn(body)?.properties?.excludedNamespaces);
  return excluded ? `namespaces outside Safeguards and Pod Security: ${code(excluded)}` : code(address);
}

function privilege({ action, before, after }: ResourceChange): string[] {
  const [was, is] = [before, after].map((block) => block && isPrivileged(block) && describePrivilege(block));
  if (!was && (!is || is.endsWith(code("[]")))) return [];
  return [`**Privilege** ${action}: ${was && is && was !== is ? `${is} (was: ${was})` : is || was}`];
}

function immutable({ before, after }: ResourceChange): string[] {
  if (!before || after?.role !== "immutable") return [];
  const [was, is] = [before.body.input, after.body.input] as Record<string, string>[];
  return Object.entries(was ?? {})
    .filter(([setting, value]) => is?.[setting] !== undefined && is[setting] !== value)
    .map(([setting, value]) => {
      const change = `${code(setting)} from ${code(value)} to ${code(`${is?.[setting]}`)}`;
      return `**Immutable cluster setting**: ${change}. A deployed cluster refuses this`;
    });
}

function protection({ address, before, after }: ResourceChange): string[] {
  const isProtected = (block?: Block): boolean =>
    JSON.stringify(block?.body.lifecycle ?? {}).includes('"prevent_destroy":true');
  return isProtected(before) && !isProtected(after) ? [`**Data loss** is no longer refused for ${code(address)}`] : [];
}

function signIn({ before, after }: ResourceChange): string[] {
  const [was = [], is = []] = [before, after].map((block) =>
    membersIn(String(block?.body.values)).map(({ group, role }) => `${code(role)} in Argo CD for group ${code(group)}`),
  );
  return [
    ...is.filter((each) => !was.includes(each)).map((each) => `**Privilege** added: ${each}`),
    ...was.filter((each) => !is.includes(each)).map((each) => `**Privilege** removed: ${each}`),
  ];
}

function delivery({ before, after }: StackChange, resources: readonly ResourceChange[]): string[] {
  const [was, is] = [before, after].map((inventory) => {
    const wanted = inventory && wantedIn(inventory.stack);
    return wanted && code(wanted.repository) + (wanted.branch ? `, branch ${code(wanted.branch)}` : "");
  });
  const moves = (where: string, toArgo: boolean): string[] => {
    const apps = resources.flatMap(({ before, after }) =>
      before && after && !carriedBy(before.body) === toArgo && !carriedBy(after.body) !== toArgo
        ? code(after.name)
        : [],
    );
    return apps.length > 0 ? [`**Delivery**: moved ${where}: ${apps.join(", ")}`] : [];
  };
  return [
    ...(is && is !== was ? [`**Privilege**: Argo CD deploys from ${is}${was ? ` (was: ${was})` : ""}`] : []),
    ...moves("to Argo CD", true),
    ...moves("back to Terraform", false),
  ];
}

/** What a reviewer must not miss in one stack's change, in Markdown. */
export function callOuts(change: StackChange): string[] {
  const resources = resourceChanges(change);
  return [
    ...(change.wasBroken ? ["**Not compared**: it does not synthesize at the base, so removals do not show here"] : []),
    ...watchedChanges(change),
    ...droppedThings(change),
    ...delivery(change, resources),
    ...[protection, immutable, privilege, signIn].flatMap((find) => resources.flatMap(find)),
  ];
}
