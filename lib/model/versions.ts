/** What was current when the table was last read against its sources. The environment file can override each default. */
export const VERSIONS = {
  asOf: "2026-12-25",
  kubernetes: "1.36",
  istioRevision: "asm-1-31",
  postgresImage: "ghcr.io/cloudnative-pg/postgresql:18.4-system-trixie",
} as const;

/** Whether a chart comes before a release. Helm takes `1.20` for the newest 1.20.x, and so does this. */
export function isBefore(version: string, release: string): boolean {
  const numbers = (text: string): number[] => (/\d+(\.\d+)*/.exec(text)?.[0].split(".") ?? []).map(Number);
  const given = numbers(version);
  const difference = numbers(release)
    .map((part, index) => (given[index] ?? Infinity) - part)
    .find(Boolean);
  return difference ? difference < 0 : /^[^+]*-/.test(version);
}

/** The first and the last that are supported. */
export type Span = readonly [number, number];

interface Support {
  /** Below this minor, AKS Automatic refuses every mutating webhook, and with them CNPG and cert-manager. */
  readonly webhooksFromMinor: number;
  /** The last month of support, by minor version of Kubernetes 1. */
  readonly kubernetes: ReadonlyMap<number, string>;
  readonly istio: ReadonlyMap<string, { readonly kubernetes: Span; readonly ends: string }>;
  /** By `major.minor` of the cloudnative-pg chart. */
  readonly cnpg: ReadonlyMap<string, { readonly operator: string; readonly kubernetes: Span; readonly postgres: Span }>;
  /** Where AKS Automatic is generally available. */
  readonly regions: readonly string[];
}

/** What goes with what, on the same date. Azure moves on, so a file that disagrees with this only draws a warning. */
export const SUPPORT: Support = {
  webhooksFromMinor: 36,
  kubernetes: new Map([
    [36, "2027-06"],
    [37, "2027-10"],
  ]),
  istio: new Map([
    ["asm-1-28", { kubernetes: [30, 35], ends: "2026-08" }],
    ["asm-1-29", { kubernetes: [31, 36], ends: "2026-12" }],
    ["asm-1-30", { kubernetes: [32, 37], ends: "2027-01" }],
    ["asm-1-31", { kubernetes: [32, 37], ends: "2027-03" }],
  ]),
  cnpg: new Map([["0.29", { operator: "1.30", kubernetes: [34, 36], postgres: [14, 18] }]]),
  regions: `australiaeast austriaeast belgiumcentral brazilsouth canadacentral centralindia centralus chilecentral
    denmarkeast eastasia eastus eastus2 francecentral germanywestcentral indonesiacentral israelcentral italynorth
    japaneast japanwest koreacentral malaysiawest mexicocentral newzealandnorth northeurope norwayeast polandcentral
    southafricanorth southcentralus southeastasia spaincentral swedencentral switzerlandnorth uaenorth uksouth
    westeurope westus2 westus3`.split(/\s+/),
};
