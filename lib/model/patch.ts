import { UserError } from "../errors";
import { isRecord, unique } from "../records";

/** A change to the objects of one kind. */
export interface Patch {
  readonly kind: string;
  /** @default every object of that kind */
  readonly name?: string;
  /** Maps merge, and so do lists whose items have a `name`. Null removes a key, and all else replaces. */
  readonly merge: Readonly<Record<string, unknown>>;
}

export interface Patchable {
  readonly kind: string;
  readonly metadata?: { readonly name?: string };
}

/** A change that the objects have no place for. */
export class PatchError extends UserError {
  /** @param path The key of the app that asked for it, such as `["patch", 0]`. */
  constructor(
    readonly path: readonly [key: string, index?: number],
    readonly problem: string,
    next: string,
  ) {
    super(`${path[0]}${path[1] === undefined ? "" : `[${path[1]}]`} ${problem}`, { next });
  }
}

const MOST_LISTED = 30;

/** `there is Deployment api, Service api`, for an error. */
export function whatThereIs(objects: readonly Patchable[]): string {
  const titles = unique(objects.map(({ kind, metadata }) => `${kind} ${metadata?.name ?? "with no name"}`)).sort();
  const more = titles.length > MOST_LISTED ? `, and ${titles.length - MOST_LISTED} more` : "";
  return titles.length > 0 ? `there is ${titles.slice(0, MOST_LISTED).join(", ")}${more}` : "there are no objects";
}

type Item = Record<string, unknown>;
type Refuse = (problem: string, next: string) => never;

const isNamed = (item: unknown): item is Item => isRecord(item) && typeof item.name === "string";

const holdsContainers = (key: string): boolean => key === "containers" || key === "initContainers";

function mergeItem(items: readonly Item[], item: Item, key: string, refuse: Refuse): Item[] {
  const isMeant = ({ name }: Item): boolean => item.name === undefined || name === item.name;
  const lacks = (next: string): never =>
    refuse(
      `has no ${item.name} in its ${key}, ${items.length > 0 ? `only ${items.map(({ name }) => name).join(", ")}` : "nor any other"}`,
      next,
    );
  if (item.$patch === "delete" && item.name !== undefined) {
    return items.some(isMeant) ? items.filter((each) => !isMeant(each)) : lacks("correct the name, or remove it");
  }
  if (item.name === undefined || items.some(isMeant)) {
    return items.map((each) => (isMeant(each) ? (merged(each, item, "", refuse) as Item) : each));
  }
  // A custom resource's pod template may name a container that only its operator knows, but then has no images.
  if (holdsContainers(key) && !item.image && items.some(({ image }) => image)) {
    lacks("name one of those, or leave `name` out to change them all. A new container needs an `image`");
  }
  return [...items, merged(undefined, item, "", refuse) as Item];
}

function mergeList(old: readonly unknown[], change: readonly unknown[], key: string, refuse: Refuse): unknown[] {
  // So that one patch can serve pods with and without init containers.
  const hasNames = old.length > 0 || holdsContainers(key);
  return hasNames && old.every(isNamed) && change.length > 0 && change.every(isRecord)
    ? change.reduce((items: Item[], item) => mergeItem(items, item, key, refuse), [...old])
    : change.map((item) => merged(undefined, item, "", refuse));
}

function merged(old: unknown, change: unknown, key: string, refuse: Refuse): unknown {
  if (Array.isArray(change)) return mergeList(Array.isArray(old) ? old : [], change, key, refuse);
  if (!isRecord(change)) return change;
  if ("$patch" in change) {
    const next = "use it only as `{ name: NAME, $patch: delete }`, in a list that has an item of that name";
    refuse(`has no place for \`$patch: ${change.$patch}\``, next);
  }
  const result = new Map(Object.entries(isRecord(old) ? old : {}));
  for (const [name, value] of Object.entries(change)) {
    if (value === null) result.delete(name);
    else if (value !== undefined) result.set(name, merged(result.get(name), value, name, refuse));
  }
  return Object.fromEntries(result);
}

/**
 * Applies each patch in turn, and throws a PatchError for one that matches nothing. In a list of named items, an item
 * with no name changes them all, and one with `$patch: delete` goes. An object that no patch matches is returned as it is, and none is changed in place.
 */
export function applyPatches<Subject extends Patchable>(
  objects: readonly Subject[],
  patches: readonly Patch[] = [],
): Subject[] {
  return patches.reduce(
    (current, { kind, name, merge }, index) => {
      const matches = (object: Subject): boolean =>
        object.kind === kind && (name === undefined || object.metadata?.name === name);
      if (!current.some(matches)) {
        const ofKind = current.filter((object) => object.kind === kind);
        const wanted = name === undefined ? kind : `${kind} ${name}`;
        const problem = `matches no ${wanted}; ${whatThereIs(ofKind.length > 0 ? ofKind : current)}`;
        throw new PatchError(["patch", index], problem, "correct its `kind` and `name`, or remove it");
      }
      return current.map((object) => {
        const refuse: Refuse = (problem, next) => {
          throw new PatchError(["patch", index], `does not fit: ${kind} ${object.metadata?.name} ${problem}`, next);
        };
        return matches(object) ? (merged(object, merge, "", refuse) as Subject) : object;
      });
    },
    [...objects],
  );
}
