/** The workload that the gate asks about, as a Job and as a Pod. */
export interface GateSubject {
  /** Needs a tag other than `latest`, or a digest. */
  readonly image: string;
  /** @default 100m of CPU and 128Mi of memory */
  readonly requests?: { readonly cpu: string; readonly memory: string };
  /** For policies that select or demand labels. @default none */
  readonly labels?: Readonly<Record<string, string>>;
  /** Merged over the generated pod spec, for policies that look at other fields. @default none */
  readonly podSpec?: Readonly<Record<string, unknown>>;
  /** Merged over the generated container. @default none */
  readonly container?: Readonly<Record<string, unknown>>;
}

/** Each rule is the stem of a Gatekeeper constraint's name, or the name of a ValidatingAdmissionPolicy. */
export interface GateRules {
  /** The rule that an exemption will lift: a denial by it alone is worth waiting out. @default AKS's probes rule */
  readonly exempted?: string;
  /** The rule that refuses the image tag `latest`, and so shows that policy is loaded. @default AKS's own */
  readonly control?: string;
}

export interface GateSettings {
  /** Each namespace that will hold workloads. They must exist. */
  readonly namespaces: readonly string[];
  /** Namespaces that Safeguards must have stopped judging. @default none */
  readonly excludedNamespaces?: readonly string[];
  /** @default 1200 */
  readonly timeoutSeconds?: number;
  /** How long a refusal by Azure RBAC may be a role that is still propagating. @default 600 */
  readonly accessTimeoutSeconds?: number;
  /** How long policy that was seen to be absent must hold before it is believed. @default 10 */
  readonly settleSeconds?: number;
  /** @default CloudNativePG's image and requests, with no probes */
  readonly subject?: GateSubject;
  readonly rules?: GateRules;
}
