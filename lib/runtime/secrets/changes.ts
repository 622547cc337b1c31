import { randomInt } from "node:crypto";
import { SECRETS_HOME } from "../../model/secrets";
import { mapValues, parseJson, unique } from "../../records";
import type { Live } from "../health/objects";
import { failed, type Verdict, waiting } from "../health/verdict";
import {
  isFromVault,
  labelOf,
  type Mark,
  MARK_ANNOTATION,
  marksOf,
  type Part,
  SECRET_LABEL,
  type SecretPlan,
  templateSecretOf,
  vaultNamesOf,
  vaultVariable,
} from "./contract";

// What must change for a cluster's Secrets to match a plan. Values stay in base64, and no text here holds one.

export interface LiveSecret extends Live {
  readonly metadata: Live["metadata"] & { readonly resourceVersion?: string };
  readonly type?: string;
  readonly immutable?: boolean;
  readonly data?: Readonly<Record<string, string>>;
}

export interface Change {
  /** What is wrong now. */
  readonly reason: string;
  /** Absent if the Secret is to be created. */
  readonly before?: LiveSecret;
  /** Absent if it is to be deleted. */
  readonly after?: LiveSecret;
  /** It cannot be edited, so it is deleted and created. */
  readonly replaces?: boolean;
  /** It overwrites something that drydock did not write, which must be saved first. */
  readonly overwritesOthers?: boolean;
}

/** On a Secret that was there before it was declared. It also stops Helm from deleting one that a chart had made. */
const ADOPTED = "helm.sh/resource-policy";
const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

const encode = (text: string): string => Buffer.from(text).toString("base64");
const generate = (length: number): string =>
  encode(Array.from({ length }, () => ALPHABET[randomInt(ALPHABET.length)]).join(""));

export function find(live: readonly LiveSecret[], namespace: string, name: string): LiveSecret | undefined {
  return live.find(({ metadata }) => metadata.namespace === namespace && metadata.name === name);
}

export function valueOf(secret: LiveSecret | undefined, key: string): string | undefined {
  return secret?.data && Object.hasOwn(secret.data, key) ? secret.data[key] : undefined;
}

/** A mark that names another namespace came along when somebody copied the Secret. */
function markOf({ metadata }: LiveSecret): Mark | undefined {
  const mark = parseJson<Mark>(metadata.annotations?.[MARK_ANNOTATION]);
  return mark?.namespace === metadata.namespace ? mark : undefined;
}

function isOurs(secret: LiveSecret, key: string): boolean {
  return markOf(secret)?.keys.includes(key) ?? false;
}

function keysOfOthers(secret: LiveSecret): string[] {
  return Object.keys(secret.data ?? {}).filter((key) => !isOurs(secret, key));
}

function without<Value>(map: Readonly<Record<string, Value>> = {}, keys: readonly string[]): Record<string, Value> {
  return Object.fromEntries(Object.entries(map).filter(([key]) => !keys.includes(key)));
}

/** A Secret that only drydock's own programs read. */
function plainSecret(namespace: string, name: string, of: string, data: LiveSecret["data"]): LiveSecret {
  return { kind: "Secret", metadata: { name, namespace, labels: labelOf(of) }, data };
}

/** Refuses to choose between two values of a generated key, since either may be the one that opens something. */
function disagreement({ name }: SecretPlan, key: string, holders: readonly LiveSecret[]): Verdict | undefined {
  if (unique(holders.map((each) => valueOf(each, key))).length < 2) return undefined;
  const namespaces = holders.map(({ metadata }) => metadata.namespace).join(", ");
  const remove = `kubectl patch secret ${name} -n NAMESPACE -p '{"data":{"${key}":null}}'`;
  return failed(
    `${key} is to have one value, and the Secrets ${name} in ${namespaces} do not agree on it; none has been changed`,
    `take it out of those whose value can go, with \`${remove}\``,
  );
}

/** The original gains each generated value that it lacks: that of a copy, that of a Secret made by hand, or a new one. */
function homeChanges(plan: SecretPlan, live: readonly LiveSecret[]): Change[] | Verdict {
  const { name, namespaces } = plan;
  const home = find(live, SECRETS_HOME, name);
  const named = live.filter((each) => each.metadata.name === name && each !== home);
  const added: [string, string][] = [];
  for (const [key, length] of Object.entries(plan.generate)) {
    const having = named.filter((each) => valueOf(each, key));
    const byHand = having.filter((each) => namespaces.includes(each.metadata.namespace ?? "") && !isOurs(each, key));
    const original = valueOf(home, key);
    // An original that was emptied asks for a new value. So does a key that was a literal, whose value is in Git.
    const copies = original === undefined ? having.filter((each) => markOf(each)?.generated.includes(key)) : [];
    const holders = [...(home && original ? [home] : copies), ...byHand];
    const refusal = disagreement(plan, key, holders);
    if (refusal) return refusal;
    if (!original) added.push([key, valueOf(holders[0], key) ?? generate(length)]);
  }
  if (added.length === 0) return [];
  const data = { ...home?.data, ...Object.fromEntries(added) };
  const reason = `its original in ${SECRETS_HOME} lacks ${added.map(([key]) => key).join(", ")}`;
  return [{ reason, before: home, after: home ? { ...home, data } : plainSecret(SECRETS_HOME, name, name, data) }];
}

/** The bytes of a part, if they are to be found in the cluster. */
function bytesOf(part: Part, live: readonly LiveSecret[]): string | undefined {
  if (typeof part === "string") return encode(part);
  return "vault" in part ? undefined : valueOf(find(live, part.namespace, part.secret), part.key);
}

function missingSource({ keys }: SecretPlan, live: readonly LiveSecret[]): Verdict | undefined {
  for (const part of Object.values(keys).flat()) {
    if (typeof part === "string" || "vault" in part || bytesOf(part, live) !== undefined) continue;
    const source = `the Secret ${part.namespace}/${part.secret}`;
    const next = "run `drydock up`; or correct the template, if that is not to exist";
    return find(live, part.namespace, part.secret)
      ? failed(`${source}, which it is composed from, has no key ${part.key}`, next)
      : waiting(`${source}, which it is composed from, does not exist`, next);
  }
  return undefined;
}

function composed(parts: readonly Part[], live: readonly LiveSecret[]): string {
  return Buffer.concat(parts.map((part) => Buffer.from(bytesOf(part, live) ?? "", "base64"))).toString("base64");
}

/** For External Secrets. In base64, no text can be taken for an action, or be quoted in a parser's error. */
function goTemplate(parts: readonly Part[], live: readonly LiveSecret[]): string {
  const actions = parts.map((part) =>
    isFromVault(part) ? `{{ .${vaultVariable(part.vault)} }}` : `{{ "${bytesOf(part, live)}" | b64dec }}`,
  );
  return encode(actions.join(""));
}

function differing(found: LiveSecret["data"] = {}, wanted: LiveSecret["data"] = {}): string[] {
  return unique([...Object.keys(wanted), ...Object.keys(found)]).filter((key) => found[key] !== wanted[key]);
}

function templateChanges(plan: SecretPlan, live: readonly LiveSecret[]): Change[] {
  const name = templateSecretOf(plan.name);
  const namespaces = vaultNamesOf(plan).length > 0 ? plan.namespaces : [];
  const data = mapValues(plan.keys, (parts) => goTemplate(parts, live));
  const needed = namespaces.flatMap((namespace) => {
    const before = find(live, namespace, name);
    if (before && differing(before.data, data).length === 0) return [];
    const after = before ? { ...before, data } : plainSecret(namespace, name, plan.name, data);
    return { reason: `its template in ${namespace} is ${before ? "out of date" : "missing"}`, before, after };
  });
  const spare = live
    .filter(({ metadata }) => metadata.name === name && metadata.labels?.[SECRET_LABEL])
    .filter(({ metadata }) => !namespaces.includes(metadata.namespace ?? ""))
    .map((before) => ({ reason: `${before.metadata.namespace} no longer needs its template`, before }));
  return [...needed, ...spare];
}

/** External Secrets creates a copy that has keys from the vault, and writes those keys. The rest is done here. */
function copyChange(plan: SecretPlan, namespace: string, live: readonly LiveSecret[]): Change | undefined {
  const { name, type, keys } = plan;
  const isSynced = vaultNamesOf(plan).length > 0;
  const known = Object.entries(keys).filter(([, parts]) => !parts.some(isFromVault));
  const values = Object.fromEntries(known.map(([key, parts]) => [key, composed(parts, live)]));
  const marks = marksOf(plan, namespace);
  const before = find(live, namespace, name);
  const copy = `its copy in ${namespace}`;
  if (!before) {
    const after = { kind: "Secret", metadata: { name, namespace, ...marks }, type, data: values };
    return isSynced ? undefined : { reason: `${copy} is missing`, after };
  }

  const mark = markOf(before);
  const { labels, annotations } = before.metadata;
  const metadata = {
    ...before.metadata,
    labels: { ...labels, ...marks.labels },
    annotations: { ...annotations, ...marks.annotations, ...(!mark && { [ADOPTED]: "keep" }) },
  };
  const dropped = mark?.keys.filter((key) => !Object.hasOwn(keys, key)) ?? [];
  const after = { ...before, metadata, type, data: { ...without(before.data, dropped), ...values } };
  const others = keysOfOthers(before);
  const edited = differing(before.data, after.data);
  if (before.type !== type || (before.immutable && (isSynced || edited.length > 0))) {
    const reason = before.type === type ? `${copy} is immutable` : `${copy} has the type ${before.type}`;
    return { reason, before, after: isSynced ? undefined : after, replaces: true, overwritesOthers: others.length > 0 };
  }
  const unmarked = [...differing(labels, metadata.labels), ...differing(annotations, metadata.annotations)];
  if (edited.length + unmarked.length === 0) return undefined;
  const overwritesOthers = others.some((key) => Object.hasOwn(keys, key) && valueOf(before, key) !== values[key]);
  const reason = `${copy} differs in ${(edited.length > 0 ? edited : unmarked).join(", ")}`;
  return { reason, before, after, overwritesOthers };
}

/** A copy that is no longer needed is deleted. One that is partly somebody else's only loses its marks. */
function leaving(before: LiveSecret): Change {
  const { namespace, labels, annotations = {} } = before.metadata;
  const reason = `${namespace} no longer needs its copy`;
  if (!(ADOPTED in annotations) && keysOfOthers(before).length === 0) return { reason, before };
  const unmarked = { labels: without(labels, [SECRET_LABEL]), annotations: without(annotations, [MARK_ANNOTATION]) };
  return { reason, before, after: { ...before, metadata: { ...before.metadata, ...unmarked } } };
}

/** Templates come first, since External Secrets makes a deleted copy again from one. */
function copyChanges(plan: SecretPlan, live: readonly LiveSecret[]): Change[] | Verdict {
  const { name, namespaces } = plan;
  const named = live.filter(({ metadata }) => metadata.name === name);
  const isNeeded = ({ metadata }: LiveSecret): boolean => namespaces.includes(metadata.namespace ?? "");
  return (
    missingSource(plan, live) ?? [
      ...templateChanges(plan, live),
      ...namespaces.flatMap((namespace) => copyChange(plan, namespace, live) ?? []),
      ...named.filter((each) => !isNeeded(each) && markOf(each)).map(leaving),
    ]
  );
}

/** The next things to do, or why nothing can be done. The copies wait until the original is whole. */
export function nextChanges(plan: SecretPlan, live: readonly LiveSecret[]): Change[] | Verdict {
  const { name } = plan;
  const owned = plan.namespaces.find((namespace) => find(live, namespace, name)?.metadata.ownerReferences?.length);
  if (owned) {
    return failed(
      `the Secret ${owned}/${name} belongs to another object, and has not been changed`,
      `give this secret another name; \`kubectl get secret -n ${owned} ${name} -o jsonpath={.metadata.ownerReferences}\` shows the owner`,
    );
  }
  const atHome = homeChanges(plan, live);
  return Array.isArray(atHome) && atHome.length === 0 ? copyChanges(plan, live) : atHome;
}
