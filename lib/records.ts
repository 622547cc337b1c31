export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** What lies at a path such as `a.b`, through maps only. */
export function valueAt(value: unknown, path: string): unknown {
  return path.split(".").reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value);
}

/** A map's entries in the order of their keys, so that reordering a file changes no output. */
export function sortedEntries<Value>(map: Readonly<Record<string, Value>>): [string, Value][] {
  return Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1));
}

export function unique<Item>(items: readonly Item[]): Item[] {
  return [...new Set(items)];
}

/** Undefined for a list or a map with nothing in it. */
export function unlessEmpty<Items extends object>(items: Items | undefined): Items | undefined {
  return items && Object.keys(items).length > 0 ? items : undefined;
}

/** Undefined for what is not JSON. */
export function parseJson<Value>(text: unknown): Value | undefined {
  try {
    return JSON.parse(String(text)) ?? undefined;
  } catch {
    return undefined;
  }
}

export function byName(a: { readonly name: string }, b: { readonly name: string }): number {
  return a.name < b.name ? -1 : 1;
}

export function mapValues<From, To>(
  record: Record<string, From>,
  map: (value: From, name: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(value, name)]));
}
