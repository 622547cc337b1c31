import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { ENFORCED, RULE_NAMES, type Effect, type Effects } from "./rules";

/** What Azure holds for the cluster. */
export interface Policy {
  /** Whether the Safeguards assignment exists. */
  readonly assigned: boolean;
  readonly probesExempt: boolean;
  readonly excludedNamespaces: readonly string[];
}

interface AddOnOptions {
  readonly probes: Effect;
  readonly delaySeconds: number;
  readonly signal: AbortSignal;
  load(rules: Effects, excludedNamespaces: readonly string[]): Promise<void>;
}

const RULE_GAP_MS = 150;
const RETRY_MS = 500;

/**
 * Azure Policy's add-on, which brings changes to the cluster only at its next sync. On Azure that is up to fifteen
 * minutes away, so it outlasts whatever comes between an exemption and the first workload. A delay of seconds keeps
 * that order by running from the first request that follows the change. The assignment itself waits for no request.
 */
export class PolicyAddOn {
  private wanted: Policy = { assigned: false, probesExempt: false, excludedNamespaces: [] };
  private synced = this.wanted;
  private rules: Effects = {};
  private syncing = false;

  constructor(private readonly options: AddOnOptions) {}

  set({ assigned, probesExempt, excludedNamespaces }: Policy): void {
    this.wanted = { assigned, probesExempt, excludedNamespaces: [...excludedNamespaces] };
    if (assigned && !this.synced.assigned) this.scheduleSync();
  }

  get isSynced(): boolean {
    return isDeepStrictEqual(this.wanted, this.synced);
  }

  scheduleSync(): void {
    if (this.syncing || this.isSynced) return;
    this.syncing = true;
    this.sync(this.wanted, this.options.delaySeconds * 1000)
      .catch(() => undefined)
      .finally(() => (this.syncing = false));
  }

  /** Rejects only when the cluster stops. */
  private async sync(policy: Policy, delayMs: number): Promise<void> {
    const { probes, signal, load } = this.options;
    await sleep(delayMs, undefined, { signal });
    const target: Effects = policy.assigned ? { ...ENFORCED, probes: policy.probesExempt ? undefined : probes } : {};
    try {
      for (const name of RULE_NAMES.filter((rule) => this.rules[rule] !== target[rule])) {
        this.rules = { ...this.rules, [name]: target[name] };
        await load(this.rules, policy.excludedNamespaces);
        await sleep(RULE_GAP_MS, undefined, { signal });
      }
      await load(target, policy.excludedNamespaces);
      this.synced = policy;
    } catch {
      await this.sync(policy, RETRY_MS);
    }
  }
}
