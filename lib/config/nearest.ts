import { distance } from "fastest-levenshtein";

export const bare = (name: string): string => name.slice(0, 80).toLowerCase().replace(/[-_ ]/g, "");

/** The candidate that `name` most likely stands for, if one is close enough. */
export function nearest(name: string, candidates: readonly string[]): string | undefined {
  const typed = bare(name);
  let best: { candidate: string; edits: number } | undefined;
  for (const candidate of candidates) {
    const valid = bare(candidate);
    const edits = distance(typed, valid);
    const abridged = Math.min(typed.length, valid.length) > 2 && (valid.includes(typed) || typed.includes(valid));
    const close = abridged || edits <= Math.max(2, typed.length / 3);
    if (close && (!best || edits < best.edits)) best = { candidate, edits };
  }
  return best?.candidate;
}

/** Stricter, since a key that is merely like another may be a word with a meaning of its own, as `batch` is like `patch`. */
export function nearestKey(name: string, keys: readonly string[]): string | undefined {
  const typed = bare(name);
  const letters = (word: string): string => [...word].sort().join("");
  const isSlipFor = (key: string): boolean => {
    const valid = bare(key);
    const edits = distance(typed, valid);
    // One letter in place of another turns a short word into a different one.
    const isClose = typed.length > 7 ? edits <= 2 : edits <= 1 && (typed.length > 5 || typed.length !== valid.length);
    return isClose || (edits <= 2 && letters(typed) === letters(valid));
  };
  const isPartOf = (key: string): boolean =>
    key.split(/(?=[A-Z])|-/).some((word) => word.length > 2 && bare(word) === typed);
  return nearest(name, keys.filter(isSlipFor)) ?? keys.find(isPartOf);
}

/** The fix for a name that is not one of `candidates`. */
export function suggest(name: string, candidates: readonly string[], otherwise = "remove it", find = nearest): string {
  const match = find(name, candidates);
  if (match) return `did you mean "${match}"?`;
  const listed = candidates.slice(0, 40).join(", ") + (candidates.length > 40 ? ", ..." : "");
  return listed ? `use ${candidates.length > 1 ? "one of " : ""}${listed}; or ${otherwise}` : otherwise;
}
