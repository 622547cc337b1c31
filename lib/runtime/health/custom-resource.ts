import type { KubeObject } from "../../clients/kube/contract";
import { groupOf } from "../../model/objects";
import { isRecord, unique } from "../../records";
import { describeCommand, judgeCondition } from "./condition";
import { conditionOf, type Live } from "./objects";
import { about, failed, healthy, unchecked, type Verdict, waiting } from "./verdict";

interface Schema {
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | boolean;
  readonly items?: Schema;
  readonly "x-kubernetes-preserve-unknown-fields"?: boolean;
}

/** One version of a CustomResourceDefinition. */
export interface KindDefinition {
  readonly schema?: { readonly openAPIV3Schema?: Schema };
  readonly additionalPrinterColumns?: readonly { readonly jsonPath: string }[];
}

interface Resource {
  readonly declared: KubeObject;
  readonly definition?: KindDefinition;
}

export interface CustomResources {
  readonly resources: readonly Resource[];
  readonly readyWhen?: Readonly<Record<string, string>>;
  readonly timeoutSeconds?: number;
}

type Entry = readonly [path: string, wanted: string];

/** How long a controller gets to write a first Ready condition, where only it knows whether it ever will. */
const FIRST_CONDITION_SECONDS = 30;
/** How long it gets to take back a status that does not say which generation it is about. */
const UNDATED_SECONDS = 5;
/** Istio's schemas have conditions, and it writes no Ready. */
const NEVER_READY = /\.istio\.io$/;

/** Whether a schema has a field. One that keeps unknown fields cannot tell. */
function hasField(schema: Schema | undefined, [key, ...rest]: readonly string[]): boolean | undefined {
  if (!schema) return undefined;
  if (key === undefined) return true;
  const { properties, items, additionalProperties: others } = schema;
  const child = properties?.[key] ?? items ?? (typeof others === "object" ? others : undefined);
  if (child) return hasField(child, rest);
  return others || schema["x-kubernetes-preserve-unknown-fields"] ? undefined : false;
}

function declares({ definition }: Resource, path: string): boolean | undefined {
  return hasField(definition?.schema?.openAPIV3Schema, path.split("."));
}

/** Each value on the way down a dotted path. A list's item goes by its `type`, its `name` or its index. */
function along(object: unknown, path: string): unknown[] {
  let value = object;
  return path.split(".").map((key) => {
    const item = (list: unknown[]): unknown =>
      list.find((each) => isRecord(each) && (each.type === key || each.name === key)) ?? list[Number(key)];
    return (value = Array.isArray(value) ? item(value) : isRecord(value) ? value[key] : undefined);
  });
}

/** A kind that cannot tell whether it has a path is let off, if another kind is sure to have it. */
function isHeldTo(path: string, resource: Resource, live: Live, all: readonly Resource[]): boolean {
  return (
    declares(resource, path) ?? (along(live, path).at(-1) !== undefined || !all.some((each) => declares(each, path)))
  );
}

function judgeFields(live: Live, entries: readonly Entry[]): Verdict {
  for (const [path, wanted] of entries) {
    const found = along(live, path).at(-1);
    if (found !== undefined && typeof found !== "object" && String(found) === wanted) continue;
    const shown = typeof found === "string" ? found : (JSON.stringify(found)?.slice(0, 80) ?? "not set");
    return waiting(`${path} is ${shown}, not ${wanted}`, describeCommand(live));
  }
  return healthy(entries.map(([path, wanted]) => `${path} is ${wanted}`).join(", "));
}

/** Believes a verdict only if the status that it rests on is about the present spec. */
function ifCurrent(live: Live, paths: readonly string[], verdict: Verdict): Verdict {
  const { generation = 1 } = live.metadata;
  const observed = paths
    .flatMap((path) => along(live, path))
    .flatMap((value) =>
      isRecord(value) && value.observedGeneration !== undefined ? Number(value.observedGeneration) : [],
    );
  if (observed.some((each) => each < generation)) {
    return waiting("its controller has not seen the change yet", describeCommand(live));
  }
  const isUndated = verdict.state === "healthy" && observed.length === 0 && generation > 1;
  return isUndated ? { ...verdict, holdSeconds: UNDATED_SECONDS } : verdict;
}

function judgeReady(resource: Resource, live: Live, timeoutSeconds = Infinity): Verdict {
  const columns = resource.definition?.additionalPrinterColumns ?? [];
  const isPromised = columns.some(({ jsonPath }) => /conditions.*type *== *["']Ready["']/.test(jsonPath));
  if (isPromised || conditionOf(live, "Ready")) {
    return ifCurrent(live, ["status.conditions.Ready"], judgeCondition(live, "Ready"));
  }
  const mayCome = declares(resource, "status.conditions") !== false && !NEVER_READY.test(groupOf(resource.declared));
  const hold = mayCome ? Math.min(FIRST_CONDITION_SECONDS, timeoutSeconds / 2) : undefined;
  return unchecked("it has no Ready condition, and no `readyWhen` applies to it", hold);
}

function isLiveOf({ apiVersion, kind, metadata }: KubeObject, live: Live & KubeObject): boolean {
  const { name, namespace = metadata.namespace } = live.metadata;
  return (
    live.apiVersion === apiVersion && live.kind === kind && name === metadata.name && namespace === metadata.namespace
  );
}

/** A verdict for each: by the paths of `readyWhen` that its kind can have, or else by its Ready condition. */
export function judgeCustomResources(
  { resources, readyWhen = {}, timeoutSeconds }: CustomResources,
  objects: readonly (Live & KubeObject)[],
): Verdict[] {
  const stray = Object.keys(readyWhen).find((path) => resources.every((each) => declares(each, path) === false));
  if (stray) {
    const kinds = unique(resources.map(({ declared }) => declared.kind));
    const next = `correct it; \`kubectl explain ${kinds[0]?.toLowerCase()}.status\` lists the fields`;
    return [failed(`\`readyWhen\` names ${stray}, which no ${kinds.join(" or ")} can have`, next)];
  }
  return resources.map((resource) => {
    const live = objects.find((each) => isLiveOf(resource.declared, each));
    if (!live || live.metadata.deletionTimestamp) return about(resource.declared, judgeCondition(undefined, "Ready"));
    const entries = Object.entries(readyWhen).filter(([path]) => isHeldTo(path, resource, live, resources));
    if (entries.length === 0) return about(live, judgeReady(resource, live, timeoutSeconds));
    return about(
      live,
      ifCurrent(
        live,
        entries.map(([path]) => path),
        judgeFields(live, entries),
      ),
    );
  });
}
