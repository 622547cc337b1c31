import type { PlannedResource } from "../../../clients/terraform/stack";
import { safeguardsIn, type TemplateResource, templateResources } from "../../../inventory/stack-json";
import { CLUSTER_TYPE, nameOf } from "../../../model/ids";
import { isBefore } from "../../../model/versions";
import { isRecord } from "../../../records";
import { differences, phrase } from "./differences";
import type { Body, Resource } from "./subjects";
import { inWords } from "./words";

const META = ["//", "depends_on", "lifecycle", "provider", "provisioner", "count", "for_each", "timeouts"];

/** What a template with no resources does. */
const ONLY_READS = "checks that the existing one has what the file needs, and changes nothing in it";

/** The template as it was sent. A deployment's own record has it in ARM's spelling, so its revision marker is read. */
function templateOf(marker?: Body): Body {
  return { template_content: (marker?.triggers_replace as Body | null | undefined)?.templateContent };
}

function labelOf({ type, name }: TemplateResource): string {
  return type === CLUSTER_TYPE ? nameOf(type) : `${nameOf(type)} ${nameOf(name)}`;
}

/** Whether a revision marker was of a template with no resources. */
export function onlyRead({ entry, before }: Resource): boolean {
  return entry.role === "revision" && before !== undefined && templateResources(templateOf(before)).length === 0;
}

/** What a template deployment changes in Azure, from its revision marker. A template deletes nothing. */
export function templateChanges({ before, after }: Resource, leastVersion?: string): string[] {
  const [was, is] = [templateOf(before), templateOf(after)];
  if (safeguardsIn(is)) {
    const [old, now] = [was, is].map((body) => safeguardsIn(body)?.properties?.excludedNamespaces ?? []);
    return differences(old, now, "namespaces outside Safeguards and Pod Security").map(phrase);
  }
  if (templateResources(is).length === 0) return [ONLY_READS];
  const old = new Map(templateResources(was).map((each) => [labelOf(each), each]));
  const now = new Map(templateResources(is).map((each) => [labelOf(each), each]));
  const running = String(old.get(nameOf(CLUSTER_TYPE))?.properties?.kubernetesVersion);
  const upgrades = leastVersion && old.has(nameOf(CLUSTER_TYPE)) && isBefore(running, leastVersion);
  return [
    ...(upgrades ? [`kubernetesVersion ${running} → ${leastVersion}`] : []),
    ...[...old.keys()].filter((label) => !now.has(label)).map((label) => `${label} is no longer managed, and stays`),
    ...[...now].flatMap(([label, resource]) =>
      old.has(label)
        ? differences(old.get(label), resource).map((each) => inWords({ ...each, path: `${label} ${each.path}` }))
        : `adds ${label}`,
    ),
  ];
}

/** What a reader knows a new template by. Exclusions from Safeguards are a grant, and so are spelt out. */
export function templateSummary({ after }: Resource, leastVersion?: string): string[] {
  const template = templateOf(after);
  const excluded = safeguardsIn(template)?.properties?.excludedNamespaces as string[] | undefined;
  if (excluded) return [`namespaces outside Safeguards and Pod Security: ${excluded.join(", ") || "none"}`];
  const names = templateResources(template).slice(0, 1);
  if (names.length === 0) return [ONLY_READS];
  return [...names.map(({ name }) => name), ...(leastVersion ? [`Kubernetes ${leastVersion}`] : [])];
}

/** The state's value in the form of the stack's, which leaves out what has a default, and writes one block without its list. */
function asDeclared(held: unknown, declared: unknown, isBlock = false): unknown {
  if (isRecord(declared) && Array.isArray(held)) return asDeclared(held[0], declared, true);
  if (Array.isArray(declared) && Array.isArray(held)) {
    return held.map((item, index) => asDeclared(item, declared[index], true));
  }
  if (!isBlock || !isRecord(declared) || !isRecord(held)) return held;
  return Object.fromEntries(Object.keys(declared).map((name) => [name, asDeclared(held[name], declared[name])]));
}

type Marked = PlannedResource["change"] &
  Partial<Record<"before_sensitive" | "after_sensitive" | "after_unknown", Body>>;

/** Azure writes "no cap" as -1. */
function valueOf(body: Body | null | undefined, name: string): unknown {
  return name === "daily_quota_gb" && body?.[name] === -1 ? undefined : body?.[name];
}

const hasMark = (marks: unknown): boolean => JSON.stringify(marks ?? false).includes("true");

/**
 * What differs in any other resource. Only Terraform's plan tells which of a provider's attributes are sensitive, so
 * without it the project's own resources show no values.
 */
export function attributeChanges({ address, title, before, after, sensitive }: Resource, planned?: Marked): string[] {
  const worded = title === address ? phrase : inWords;
  if (planned) {
    const { before: was, after: is, before_sensitive, after_sensitive, after_unknown } = planned;
    return Object.keys({ ...was, ...is }).flatMap((name) => {
      if (after_unknown?.[name] === true) return [];
      const isSensitive = hasMark([before_sensitive?.[name], after_sensitive?.[name]]);
      return differences(valueOf(was, name), valueOf(is, name), name)
        .filter((each) => each.after !== undefined || !hasMark(after_unknown?.[name]))
        .map((each) => worded({ ...each, hidden: isSensitive || undefined }));
    });
  }
  return Object.entries(after ?? {})
    .filter(([name]) => !META.includes(name))
    .flatMap(([name, value]) => {
      const hidden = title === address || sensitive.includes(name) || undefined;
      return differences(asDeclared(valueOf(before, name), value), value, name).map((each) =>
        worded({ ...each, hidden }),
      );
    });
}
