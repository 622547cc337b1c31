import { isRecord } from "../records";
import { isCustom, POD_PATHS } from "./objects";
import { applyPatches, type Patch, type Patchable, PatchError, whatThereIs } from "./patch";

type Texts = Readonly<Record<string, string>>;

/** What an app changes in objects that somebody else wrote: those of a chart, or of plain manifests. */
export interface Adjustments {
  readonly patch?: readonly Patch[];
  /** Of a pool. It is added to each pod's own. */
  readonly placement?: { readonly nodeSelector: Texts; readonly tolerations: readonly Texts[] };
  readonly identity?: { readonly serviceAccount: string; readonly clientId: string };
  /** For each pod that has no `app.kubernetes.io/instance`, by which a database's network policy knows its clients. */
  readonly instance?: string;
}

export interface Adjustable extends Patchable {
  readonly apiVersion: string;
}

interface Pod {
  readonly metadata?: { readonly labels?: Texts };
  readonly spec?: {
    readonly serviceAccountName?: string;
    readonly serviceAccount?: string;
    readonly tolerations?: readonly Texts[];
  };
}

export const INSTANCE_LABEL = "app.kubernetes.io/instance";

function podOf(object: Adjustable): Pod | undefined {
  const path = isCustom(object) ? undefined : POD_PATHS.get(object.kind);
  const pod = path?.reduce<unknown>((parent, key) => (isRecord(parent) ? parent[key] : undefined), object);
  return isRecord(pod) ? pod : undefined;
}

function merge<Subject extends Adjustable>(object: Subject, change: object): Subject {
  return applyPatches([object], [{ kind: object.kind, merge: { ...change } }])[0] as Subject;
}

/** @param changeTo What to merge into a pod, if anything. */
function changePods<Subject extends Adjustable>(
  objects: readonly Subject[],
  changeTo: (pod: Pod) => object | undefined,
): Subject[] {
  return objects.map((object) => {
    const pod = podOf(object);
    const change = pod && changeTo(pod);
    const path = POD_PATHS.get(object.kind) ?? [];
    return change
      ? merge(
          object,
          path.reduceRight((inner, key) => ({ [key]: inner }), change),
        )
      : object;
  });
}

function place<Subject extends Adjustable>(
  objects: readonly Subject[],
  { nodeSelector, tolerations }: NonNullable<Adjustments["placement"]>,
): Subject[] {
  if (!objects.some(podOf)) {
    const next =
      "remove it; an operator's pods are placed by the nodeSelector and tolerations in their custom resource";
    throw new PatchError(["pool"], `finds no pod to place; ${whatThereIs(objects)}`, next);
  }
  return changePods(objects, ({ spec }) => {
    const own = Array.isArray(spec?.tolerations) ? spec.tolerations : [];
    const isOwn = (wanted: Texts): boolean =>
      own.some((each) => Object.entries(wanted).every(([key, value]) => each?.[key] === value));
    return { spec: { nodeSelector, tolerations: [...own, ...tolerations.filter((each) => !isOwn(each))] } };
  });
}

function accountOf({ spec }: Pod): string {
  return spec?.serviceAccountName || spec?.serviceAccount || "default";
}

function identify<Subject extends Adjustable>(
  objects: readonly Subject[],
  { serviceAccount, clientId }: NonNullable<Adjustments["identity"]>,
): Subject[] {
  const accounts = objects.filter(({ kind }) => kind === "ServiceAccount");
  const account = accounts.find(({ metadata }) => metadata?.name === serviceAccount);
  if (!account) {
    const problem = `finds no ServiceAccount ${serviceAccount}; ${whatThereIs(accounts.length > 0 ? accounts : objects)}`;
    const next = "set `identity.serviceAccount` to the one that the pods use, and see that the app makes it";
    throw new PatchError(["identity"], problem, next);
  }
  const used = objects.flatMap((object) => podOf(object) ?? []).map(accountOf);
  // An operator may make the pods that use it.
  if (!used.includes(serviceAccount) && !objects.some(isCustom)) {
    const problem = `finds no pod that uses the ServiceAccount ${serviceAccount}`;
    const next = "set the pods' `serviceAccountName`, or set `identity.serviceAccount` to theirs";
    throw new PatchError(
      ["identity"],
      used.length > 0 ? `${problem}; they use ${[...new Set(used)].join(", ")}` : problem,
      next,
    );
  }
  const annotated = merge(account, { metadata: { annotations: { "azure.workload.identity/client-id": clientId } } });
  const labelled = { metadata: { labels: { "azure.workload.identity/use": "true" } } };
  return changePods(
    objects.map((object) => (object === account ? annotated : object)),
    (pod) => (accountOf(pod) === serviceAccount ? labelled : undefined),
  );
}

/** Patches come first, so that none undoes the rest. An object that nothing touches is returned as it is. */
export function adjust<Subject extends Adjustable>(
  objects: readonly Subject[],
  { patch, placement, identity, instance }: Adjustments,
): Subject[] {
  const patched = applyPatches(objects, patch);
  const placed = placement ? place(patched, placement) : patched;
  const identified = identity ? identify(placed, identity) : placed;
  // A label that is there may be in a selector, which cannot change.
  return changePods(identified, ({ metadata }) =>
    instance && metadata?.labels?.[INSTANCE_LABEL] === undefined
      ? { metadata: { labels: { [INSTANCE_LABEL]: instance } } }
      : undefined,
  );
}

/** The kinds that `adjust` may change. */
export function kindsAdjusted({ patch = [], placement, identity, instance }: Adjustments): string[] {
  return [
    ...patch.map(({ kind }) => kind),
    ...(placement || identity || instance ? POD_PATHS.keys() : []),
    ...(identity ? ["ServiceAccount"] : []),
  ];
}
