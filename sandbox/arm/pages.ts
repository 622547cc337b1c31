import { refuse, type ArmRequest, type Json } from "./protocol";

/** Azure's pages hold up to a thousand, and may be of any length. Short ones catch a client that reads only the first. */
const PAGE_SIZE = 5;
export const SKIP_TOKEN = "$skiptoken";

/** The page of a list that a request asks for. Its `nextLink` lacks the origin. */
export function pageOf(items: readonly unknown[], { path, query }: ArmRequest): Json {
  const start = Number(query.get(SKIP_TOKEN) ?? 0);
  if (!Number.isInteger(start) || start < 0) refuse("InvalidSkipToken", "The skip token is not valid.");
  const end = start + PAGE_SIZE;
  const next = new URLSearchParams(query);
  next.set(SKIP_TOKEN, String(end));
  return { value: items.slice(start, end), nextLink: end < items.length ? `${encodeURI(path)}?${next}` : undefined };
}
