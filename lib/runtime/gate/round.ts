import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Answer } from "./answer";
import type { Observation } from "./decide";
import { judge, type Question } from "./judge";

/** Undefined once `signal` has fired. */
type Ask = (question: Question, signal: AbortSignal) => Promise<Answer | undefined>;

const CONCURRENCY = 32;
/** A server that asks for more patience than this gets it from the schedule. */
const BRIEF_SECONDS = 2;
const FRUITLESS_WAVES = 3;

/**
 * Asks all at once. If the answers are good but some were shed by a busy server, those are asked again: were the
 * whole round to start over, a server that sheds one request in three would never see a pass.
 */
export async function askRound(
  questions: readonly Question[],
  ask: Ask,
  deadline: AbortSignal,
): Promise<Observation[]> {
  const good: Observation[] = [];
  for (let open = questions, fruitless = 0; ;) {
    const wave = await askWave(open, ask, deadline);
    const isGood = (seen: Observation | undefined): boolean =>
      !!seen && judge(seen.question, seen.answer).verdict === "ok";
    const answered = wave.filter((seen) => seen !== undefined);
    const bad = answered.filter((seen) => !isGood(seen));
    good.push(...answered.filter(isGood));
    fruitless = bad.length < answered.length ? 0 : fruitless + 1;
    const pause = Math.max(...bad.map(({ answer }) => answer.retryAfter ?? Infinity), 0.25);
    if (bad.length === 0 || good.length === 0 || pause > BRIEF_SECONDS || fruitless >= FRUITLESS_WAVES) {
      return [...good, ...bad];
    }
    await sleep(pause * 1000, undefined, { signal: deadline }).catch(() => {});
    if (deadline.aborted) return [...good, ...bad];
    open = open.filter((_, index) => !isGood(wave[index]));
  }
}

/** A final refusal ends the wave, and a server in trouble is spared the questions still queued. */
async function askWave(
  questions: readonly Question[],
  ask: Ask,
  deadline: AbortSignal,
): Promise<(Observation | undefined)[]> {
  const wave = new AbortController();
  const stop = (): void => wave.abort();
  const limit = pLimit(CONCURRENCY);
  let troubled = false;
  const observe = async (question: Question): Promise<Observation | undefined> => {
    const started = performance.now();
    const answer = troubled || wave.signal.aborted ? undefined : await ask(question, wave.signal);
    if (!answer) return undefined;
    if (judge(question, answer).verdict === "fail") stop();
    troubled ||= "obstacle" in answer && answer.obstacle !== "service-account";
    return { question, answer, tookMs: performance.now() - started };
  };
  deadline.addEventListener("abort", stop);
  try {
    return await Promise.all(questions.map((question) => limit(observe, question)));
  } finally {
    deadline.removeEventListener("abort", stop);
  }
}
