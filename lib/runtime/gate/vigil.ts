import { setTimeout as sleep } from "node:timers/promises";
import { KubeClient } from "../../clients/kube/client";
import type { KubeTarget } from "../../clients/kube/contract";
import { formatDuration } from "../../duration";
import { UserError } from "../../errors";

const HEARTBEAT_MS = 15_000;
/** Answers that are on their way at the deadline get this long to arrive. */
const GRACE_MS = 1000;
const MAX_SECONDS = 7 * 24 * 3600;
const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** A wait on a cluster: its client, its clock and deadline, and the progress lines that a person sees. */
export class Vigil {
  readonly client: KubeClient;
  /** Fires just after the deadline, whatever the server is doing. */
  readonly signal: AbortSignal;
  private readonly started = performance.now();
  private readonly expiry: NodeJS.Timeout;
  private readonly heartbeat: NodeJS.Timeout;
  private awaited: string;

  constructor(
    private readonly label: string,
    target: KubeTarget,
    private readonly timeoutSeconds: number,
  ) {
    if (!(timeoutSeconds > 0 && timeoutSeconds <= MAX_SECONDS)) {
      throw new UserError(`${label}: the timeout must be more than 0s and at most a week`);
    }
    this.client = new KubeClient(target);
    this.awaited = `an answer from ${this.client.host}`;
    const controller = new AbortController();
    this.signal = controller.signal;
    this.expiry = setTimeout(() => controller.abort(), timeoutSeconds * 1000 + GRACE_MS);
    this.heartbeat = setInterval(() => this.print(), HEARTBEAT_MS);
    for (const name of SIGNALS) process.once(name, this.interrupt);
  }

  /** Milliseconds since the start. */
  now(): number {
    return performance.now() - this.started;
  }

  /** False, at the deadline, if that comes first. */
  async until(time: number): Promise<boolean> {
    const deadline = this.timeoutSeconds * 1000;
    const reachable = time <= Math.max(deadline, this.now());
    // Timers may fire a little early.
    for (const end = Math.min(time, deadline); this.now() < end;) await sleep(end - this.now());
    return reachable && !this.signal.aborted;
  }

  overdue(): boolean {
    return this.now() >= this.timeoutSeconds * 1000;
  }

  waitingFor(awaited: string): void {
    if (awaited === this.awaited) return;
    this.awaited = awaited;
    this.heartbeat.refresh();
    this.print();
  }

  end(): void {
    clearTimeout(this.expiry);
    clearInterval(this.heartbeat);
    for (const name of SIGNALS) process.off(name, this.interrupt);
    this.client.close();
  }

  /** A signal sent to this process alone would otherwise leave a sign-in plugin running. */
  private readonly interrupt = (name: NodeJS.Signals): void => {
    this.end();
    process.kill(process.pid, name);
  };

  private print(): void {
    const seconds = this.now() / 1000;
    const times = `${formatDuration(seconds)} so far, ${formatDuration(this.timeoutSeconds - seconds)} left`;
    console.error(`… ${this.label}: waiting for ${this.awaited} (${times})`);
  }
}
