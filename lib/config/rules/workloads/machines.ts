import type { Amounts } from "../../../model/pods";

export const GIB = 2 ** 30;

/** When the table was read against the sizes that Karpenter's Azure provider lists. */
export const MACHINES_AS_OF = "2026-08";

/**
 * The x64 sizes with premium storage that Karpenter launches: a family, its counts of vCPUs, and the least and the most
 * GiB for each vCPU. Rare ones are of a retiring generation, or in few regions.
 */
const SERIES: readonly (readonly [family: string, vcpus: string, least: number, most: number, rare?: "rare"])[] = [
  ["B", "2 4 8 12 16 20 32", 2, 4],
  ["D", "2 4 8 16 32 48 64 96 128 160 192", 2, 4],
  ["D", "2 4 8 16 20", 3.5, 7, "rare"],
  ["E", "2 4 8 16 20 32 48", 7.5, 8],
  ["E", "64 80 96 104 112 128 160 192", 6, 10],
  ["F", "2 4 8 16 32 48 64 72 80", 2, 8],
  ["F", "2 4 8 12 16 24 32 36 48 64 96", 19, 21, "rare"],
  ["G", "2 4 8 16 32", 14, 14, "rare"],
  ["H", "44 120 176 368", 1, 8],
  ["L", "2 4 8 12 16 24 32 48 64 80 96", 8, 8],
  ["M", "8 12 16 24 32 48 64 96 128 176 192 208 416 624 832", 6, 31],
  ["N", "4 6 8 12 16 18 24 32 36 40 48 64 72 80 96", 4, 25],
];

/** The sizes of one series with one count of vCPUs. `memory` is that of the largest. */
export interface Machine extends Amounts {
  readonly family: string;
  readonly leastMemory: number;
  readonly rare: boolean;
}

export const MACHINES: readonly Machine[] = SERIES.flatMap(([family, vcpus, least, most, rare]) =>
  vcpus
    .split(" ")
    .map(Number)
    .map((cpu) => ({ family, cpu, memory: cpu * most * GIB, leastMemory: cpu * least * GIB, rare: !!rare })),
);

/** Karpenter takes this share of a VM's memory to reach its node. */
export const USABLE_MEMORY = 0.925;

/** The kubelet keeps a share of each bracket, which is given by where it ends. */
const KEPT_CPU = [[1, 0.06], [2, 0.04], [4, 0.02], [Infinity, 0.01]] as const; // prettier-ignore
const KEPT_GIB = [[4, 0.25], [8, 0.2], [16, 0.1], [128, 0.06], [Infinity, 0.02]] as const; // prettier-ignore

function kept(amount: number, brackets: readonly (readonly [number, number])[]): number {
  const shares = brackets.map(
    ([end, share], index) => (Math.min(amount, end) - (brackets[index - 1]?.[0] ?? 0)) * share,
  );
  return shares.reduce((sum, share) => sum + Math.max(share, 0), 0);
}

/** What pods can have of a machine at the very most. */
export function mostRoom({ cpu, memory }: Amounts): Amounts {
  return { cpu: cpu - kept(cpu, KEPT_CPU), memory: memory - kept(memory / GIB, KEPT_GIB) * GIB };
}

/** Karpenter's margin against eviction, and our estimate of the pods that AKS runs on every node. */
const ON_EVERY_NODE: Amounts = { cpu: 0.5, memory: 1.75 * GIB };

export function likelyRoom(machine: Amounts): Amounts {
  const { cpu, memory } = mostRoom(machine);
  return { cpu: cpu - ON_EVERY_NODE.cpu, memory: memory - machine.memory * (1 - USABLE_MEMORY) - ON_EVERY_NODE.memory };
}
