/** Helm's record of the last release: all its values again, shown as if they were being removed. */
const HELM_METADATA = /^ {6}[~-] metadata +=\s\{\n(?: {8}.*\n|\n)*? {8}\} -> (?:\(known after apply\)|null)\n/m;

/** Terraform's plan without the hidden resources and Helm's record. Its masking of secrets stays. */
export function trimPlan(text: string, isHidden: (address: string) => boolean): string {
  return text
    .replaceAll("\r\n", "\n")
    .split(/^(?= {2}# [^(]|Plan: )/m)
    .filter((part) => !isHidden(/^ {2}# (\S+)/.exec(part)?.[1] ?? ""))
    .map((part) => (part.startsWith("  # helm_release.") ? part.replace(HELM_METADATA, "") : part))
    .join("")
    .trim();
}
