import { isRecord, sortedEntries } from "../../lib/records";

// Terraform reads `${` and `%{` in every string. These functions keep text as typed, and CDKTF's tokens alive.

const TOKEN = /(\$\{TfToken\[[\w.:-]+\]\})/;

function outsideTokens(text: string, escape: (part: string) => string): string {
  return text
    .split(TOKEN)
    .map((part, index) => (index % 2 === 1 ? part : escape(part)))
    .join("");
}

/** Text for a Terraform attribute. */
export function literal(text: string): string {
  return outsideTokens(text, (part) => part.replace(/([$%])\{/g, "$1$1{"));
}

export function literalMap(map: Readonly<Record<string, string>> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [literal(key), literal(value)]));
}

function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/**
 * JSON for a Terraform attribute, which is valid JSON both before and after Terraform has read it.
 * A token is pasted in as it is, so its value must hold no quote or backslash.
 */
export function json(value: unknown): string {
  const text = JSON.stringify(value, (_key, item: unknown) =>
    isRecord(item) ? Object.fromEntries(sortedEntries(item)) : item,
  );
  // Terraform would also compose accents with the letter before them.
  return outsideTokens(text, (part) => part.replace(/[$%](?=\{|$)|(?=[\u0300-\ud7ff])\p{M}/gu, unicodeEscape));
}
