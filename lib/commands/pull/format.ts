import { counted } from "../../text";
import type { Workloads } from "./cluster/workloads";
import type { Pulled, PulledCluster } from "./pull";

function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? ["", title, ...lines.map((line) => `  ${line}`)] : [];
}

export function formatPulled({ environment, folder, added, changed, removed, unchanged }: Pulled): string {
  const total = added.length + changed.length + unchanged;
  const kinds = Object.entries({ added, changed, removed }).filter(([, files]) => files.length > 0);
  if (total === 0 && kinds.length === 0) return `Azure has nothing of ${environment}, so ${folder} holds nothing`;
  const counts = kinds.map(([kind, files]) => `${files.length} ${kind}`).join(", ") || "no change";
  const lines = kinds.flatMap(([kind, files]) => files.map((file) => `${kind.padEnd(7)} ${file}`));
  return [...lines, `${folder}: ${counted(total, "resource")}; ${counts}`].join("\n");
}

function formatWorkloads(workloads: Workloads): string[] {
  if ("unseen" in workloads) return ["", `Its workloads were not listed: ${workloads.unseen}`];
  const lines = Object.entries(workloads.namespaces).map(([name, found]) => `${name}: ${found.join(", ") || "none"}`);
  return section("Its namespaces and workloads, which drydock leaves alone:", lines);
}

export function formatPulledCluster(pulled: PulledCluster): string {
  const { file, folder, added, changed, unchanged, notExpressed, lacks, workloads } = pulled;
  return [
    `wrote ${file}`,
    `wrote ${folder} (${counted(added.length + changed.length + unchanged, "resource")})`,
    ...section("Not in the file, and left to the cluster's owner:", notExpressed),
    ...section(
      "What it lacks, should the file come to need it:",
      lacks.flatMap(({ message, fix }) => [message, `  ${fix}`]),
    ),
    ...formatWorkloads(workloads),
  ].join("\n");
}
