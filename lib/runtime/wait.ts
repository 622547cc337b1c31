import { setTimeout as sleep } from "node:timers/promises";
import type { KubeClient } from "../clients/kube/client";
import { isTransient } from "../clients/kube/errors";
import { formatDuration } from "../duration";
import { DrydockError, ExitCode } from "../errors";
import type { Live } from "./health/objects";
import { type Verdict, waiting } from "./health/verdict";

/** A question about health: the collections to read, and how to judge what they hold. */
export interface HealthCheck {
  readonly paths: readonly string[];
  judge(objects: readonly Live[]): Verdict;
}

const HEARTBEAT_SECONDS = 20;
/** Of the changes that follow a line this closely, only the last is printed. */
const QUIET_SECONDS = 1;
const RETRY_SECONDS = 1;
const NO_ANSWER = waiting("no answer from the cluster yet");

/** Answers a check once, with no waiting. */
export async function inspect(client: KubeClient, { paths, judge }: HealthCheck): Promise<Verdict> {
  const objects: Live[] = [];
  // In turn, since each request beside another would cost a TLS handshake.
  for (const path of new Set(paths)) objects.push(...(await client.list<Live>(path)));
  return judge(objects);
}

export interface WaitOptions {
  readonly client: KubeClient;
  /** Ends the wait, when another that runs beside it has failed. */
  readonly signal: AbortSignal;
  /** The subject has not just changed: believe good health at once, and say nothing of it. */
  readonly recheck: boolean;
}

/** One task's deadline and progress lines, shared by each of its steps. */
export class Wait {
  readonly client: KubeClient;
  private readonly started = performance.now();
  private last = NO_ANSWER;
  private printedAt = -Infinity;
  private pending?: NodeJS.Timeout;
  private heartbeat?: NodeJS.Timeout;

  constructor(
    private readonly title: string,
    private readonly timeoutSeconds: number,
    private readonly options: WaitOptions,
  ) {
    this.client = options.client;
  }

  /** Runs `steps` against the deadline. They return what they achieved. */
  async run(steps: (wait: Wait) => Promise<string>): Promise<void> {
    const { signal, recheck } = this.options;
    this.heartbeat = setInterval(() => this.print(), HEARTBEAT_SECONDS * 1000);
    let deadline: NodeJS.Timeout | undefined;
    try {
      const outcome = await new Promise<string>((resolve, reject) => {
        // Node runs a timer at once if its delay does not fit 32 bits.
        deadline = setTimeout(() => reject(this.timeout()), Math.min(this.timeoutSeconds * 1000, 2 ** 31 - 1));
        signal.addEventListener("abort", () => reject(signal.reason));
        steps(this).then(resolve, reject);
      });
      if (!recheck || this.last !== NO_ANSWER)
        console.error(`✓ ${this.title}: ${outcome} (${formatDuration(this.elapsed)})`);
    } finally {
      clearTimeout(deadline);
      clearTimeout(this.pending);
      clearInterval(this.heartbeat);
    }
  }

  /** Repeats `attempt` through outages, and for as long as it gives a reason to wait. */
  async poll(attempt: () => Promise<Verdict | undefined>): Promise<void> {
    for (;;) {
      const verdict = await attempt().catch((error: unknown) => this.outage(error));
      if (!verdict) return;
      if (verdict.state === "failed") throw this.failure(verdict);
      this.show(verdict);
      await sleep(RETRY_SECONDS * 1000, undefined, { signal: this.options.signal });
    }
  }

  /** Repeats `request` through outages, such as a restart of the API server or of a webhook. */
  async retry<T>(request: () => Promise<T>): Promise<T> {
    let answer!: T;
    await this.poll(async () => void (answer = await request()));
    return answer;
  }

  /** Watches until the check is healthy, and returns its reason. */
  async watch({ paths, judge }: HealthCheck): Promise<string> {
    if (this.options.recheck) {
      // Nearly always healthy, so not worth a stream for each path. An error is met again below, and handled there.
      const verdict = await inspect(this.client, { paths, judge }).catch(() => undefined);
      if (verdict?.state === "healthy") return verdict.reason;
    }
    const done = new AbortController();
    const seen = new Map<string, Live[]>();
    let held = { state: "waiting", since: 0 };
    let hold: NodeJS.Timeout | undefined;
    try {
      return await new Promise<string>((resolve, reject) => {
        const consider = (verdict: Verdict): void => {
          clearTimeout(hold);
          if (verdict.state === "healthy" && this.options.recheck) return resolve(verdict.reason);
          if (verdict.state !== held.state) held = { state: verdict.state, since: this.elapsed };
          const left = verdict.state === "waiting" ? Infinity : held.since + (verdict.holdSeconds ?? 0) - this.elapsed;
          if (left <= 0) return verdict.state === "healthy" ? resolve(verdict.reason) : reject(this.failure(verdict));
          this.show(verdict);
          if (left < Infinity) hold = setTimeout(() => consider(verdict), left * 1000).unref();
        };
        if (paths.length === 0) consider(judge([]));
        for (const path of new Set(paths)) {
          const onChange = (objects: Live[]): void => {
            seen.set(path, objects);
            if (paths.every((other) => seen.has(other))) consider(judge([...seen.values()].flat()));
          };
          const onError = (error: Error): void => {
            seen.delete(path);
            consider(waiting(error.message));
          };
          this.client.watch<Live>(path, onChange, done.signal, onError).catch(reject);
        }
      });
    } finally {
      clearTimeout(hold);
      done.abort();
    }
  }

  private get elapsed(): number {
    return (performance.now() - this.started) / 1000;
  }

  private outage(error: unknown): Verdict {
    if (this.options.signal.aborted || !isTransient(error)) throw error;
    return waiting((error as Error).message);
  }

  private show(verdict: Verdict): void {
    const changed = verdict.reason !== this.last.reason;
    this.last = verdict;
    if (!changed || this.pending) return;
    const quiet = this.printedAt + QUIET_SECONDS - this.elapsed;
    if (quiet <= 0) this.print();
    else this.pending = setTimeout(() => this.print(), quiet * 1000);
  }

  private print(): void {
    clearTimeout(this.pending);
    this.pending = undefined;
    this.printedAt = this.elapsed;
    const left = formatDuration(this.timeoutSeconds - this.elapsed);
    console.error(`… ${this.title}: ${this.last.reason} (${formatDuration(this.elapsed)} so far, ${left} left)`);
    this.heartbeat?.refresh();
  }

  private failure({ reason, next }: Verdict): DrydockError {
    return new DrydockError(`${this.title}: ${reason}`, next ? [`next: ${next}`] : []);
  }

  private timeout(): DrydockError {
    const { reason, next = "run the same command again to go on waiting" } = this.last;
    return new DrydockError(
      `${this.title}: timed out after ${formatDuration(this.timeoutSeconds)}`,
      [`last seen: ${reason}`, `next: ${next}`],
      ExitCode.timedOut,
    );
  }
}
