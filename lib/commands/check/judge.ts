import { isDeepStrictEqual } from "node:util";
import type { Finding } from "../../config/finding";
import { CLUSTER_SCOPED } from "../../model/objects";
import { PROTECTED_NAMESPACES, UNJUDGED_NAMESPACES } from "../../model/reserved";
import { finding } from "./catalogue";
import type { Field } from "./field";
import { AUTOMATIC } from "./rules/automatic";
import { POD_SECURITY } from "./rules/pod-security";
import type { Neighbours } from "./rules/rule";
import { SAFEGUARDS } from "./rules/safeguards";
import type { Subject } from "./subject";
import { meshedWebhooks } from "./webhooks";

const EVERYWHERE = Object.entries(AUTOMATIC);
const UNLESS_EXCLUDED = Object.entries({ ...SAFEGUARDS, ...POD_SECURITY });

/** What is wrong with each of the objects that go to one cluster. Of identical objects, only the first is judged. */
export function judge(
  subjects: readonly Subject[],
  excludedNamespaces: readonly string[],
  meshed: readonly string[] = [],
): Map<Subject, Finding[]> {
  const skipped = new Set([...excludedNamespaces, ...PROTECTED_NAMESPACES, ...UNJUDGED_NAMESPACES]);
  const declared = new Map<string, Subject>();
  const selectors = new Map<string, Subject>();
  const verdicts = new Map<Subject, Finding[]>();
  const groups = new Map<string, Subject[]>();
  for (const subject of subjects) {
    const key = `${subject.kind} ${subject.namespace}`;
    if (!groups.get(key)?.push(subject)) groups.set(key, [subject]);
  }
  for (const subject of subjects) {
    const { kind, title, object } = subject;
    const namespace = CLUSTER_SCOPED.test(kind) ? "" : subject.namespace;
    const identity = `${kind} ${namespace} ${title}`;
    const twin = object.get("metadata", "name").text ? declared.get(identity) : undefined;
    if (twin && isDeepStrictEqual(twin.object.value, object.value)) continue;
    declared.set(identity, twin ?? subject);

    const judged = !skipped.has(namespace);
    const neighbours: Neighbours = (ofKind) => groups.get(`${ofKind} ${namespace}`) ?? [];
    const findings = [...(judged ? UNLESS_EXCLUDED : []), ...EVERYWHERE].flatMap(([id, { breaches, doubts, fix }]) => [
      ...breaches(subject, neighbours).map(([at, message]) => on(subject, at, id, message, fix)),
      ...(doubts?.(subject, neighbours) ?? []).map(([at, message]) => doubted(on(subject, at, id, message, fix))),
    ]);
    for (const { at, message, fix } of meshedWebhooks(subject, subjects, meshed))
      findings.push(on(subject, at, "meshed-webhook", message, fix));
    if (twin) {
      const message = `it is also declared, differently, at ${cited(twin)}`;
      findings.push(on(subject, object, "duplicate", message, "remove or rename one of the two"));
    } else if (judged && kind === "Service") findings.push(...selectorClash(subject, selectors));
    verdicts.set(subject, findings);
  }
  return verdicts;
}

function on({ placeOf, title }: Subject, at: Field, rule: string, message: string, fix: string): Finding {
  const place = placeOf(at.path);
  return finding(rule, place, place.target === title ? message : `${title}: ${message}`, fix);
}

function doubted(certain: Finding): Finding {
  return { ...certain, severity: "warning" };
}

function cited({ placeOf, object }: Subject): string {
  const { file, line } = placeOf(object.path);
  return `${file}:${line}`;
}

/**
 * Safeguards lets one Service in a namespace have a selector and a port. Nothing says whether it tells TCP from UDP.
 * `taken` holds the pairs seen so far, with and without their protocol.
 */
function selectorClash(service: Subject, taken: Map<string, Subject>): Finding[] {
  const spec = service.object.get("spec");
  const selector = spec.get("selector");
  if (selector.keys.length === 0 || spec.get("clusterIP").text === "None") return [];
  const labels = selector.keys.toSorted().map((key) => [key, selector.get(key).text]);
  const [certain, likely] = [true, false].map((withProtocol) => {
    const pairs = spec.get("ports").items.map((port) => {
      const protocol = withProtocol && (port.get("protocol").text || "TCP");
      return JSON.stringify([service.namespace, labels, port.get("port").text, protocol]);
    });
    const other = pairs.map((pair) => taken.get(pair)).find(Boolean);
    for (const pair of pairs) if (!taken.has(pair)) taken.set(pair, service);
    return other;
  });
  const other = certain ?? likely;
  if (!other) return [];
  const shared = certain ? "a port in common" : "a port that differs only in its protocol";
  const message = `it has the same selector as ${other.title} (${cited(other)}), and ${shared}`;
  const fix = "merge the two Services, or change a selector or the port";
  const clash = on(service, selector, "service-selector", message, fix);
  return [certain ? clash : doubted(clash)];
}
