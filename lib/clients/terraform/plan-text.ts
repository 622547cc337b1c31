/** Waits and markers, whose differences repeat those of the resource beside them. The list of changes still names them. */
const BOOKKEEPING = /^ {2}# terraform_data\.(\S+_(healthy|preflight|revision|access|stop-databases\S*)|gate) /;

/** Helm's record of the last release: all its values again, shown as if they were being removed. */
const HELM_METADATA = /^ {6}[~-] metadata +=\s\{\n(?: {8}.*\n|\n)*? {8}\} -> (?:\(known after apply\)|null)\n/m;

/** Terraform's plan, less what would bury the changes that a person has to judge. Its masking of secrets stays. */
export function trimPlan(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .split(/^(?= {2}# [^(]|Plan: )/m)
    .filter((part) => !BOOKKEEPING.test(part))
    .map((part) => (part.startsWith("  # helm_release.") ? part.replace(HELM_METADATA, "") : part))
    .join("")
    .trim();
}
