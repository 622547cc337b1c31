import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeResponse } from "../lib/clients/kube/errors";
import { ensureTools } from "../lib/clients/toolchain/install";
import { ControlPlane } from "../sandbox/cluster/control-plane";
import { Gatekeeper } from "../sandbox/cluster/policy/gatekeeper";
import { ENFORCED } from "../sandbox/cluster/policy/rules";
import { CONVERGED, type Question, UNEXEMPTED } from "../test/support/admission";
import { questionIn, serve, writeKubeconfig } from "../test/support/loopback";
import { CLI, median, ratio, type Row } from "./row";

const BASELINE_SECONDS = 30;
/** Set GATE_WAIT_SECONDS=1200 to follow memory through a wait as long as a real one. */
const WAIT_SECONDS = Math.max(Number(process.env.GATE_WAIT_SECONDS) || 0, 40);
/** Spread over the baseline's period and, being no multiple of it, over ours. */
const ARRIVALS = Array.from({ length: 9 }, (_, index) => 1.7 + index * 3.29);
const LATE_ARRIVAL = 36;

const now = (): number => performance.now() / 1000;
const list = (values: readonly number[]): string => values.map((value) => value.toFixed(2)).join(", ");

function startGate(kubeconfig: string, ...flags: string[]): ChildProcess {
  return spawn(process.execPath, [CLI, "gate", "--kubeconfig", kubeconfig, ...flags], { stdio: "ignore" });
}

async function exitOf(gate: ChildProcess, expected: number): Promise<number> {
  const [code] = await once(gate, "exit");
  if (code !== expected) throw new Error(`the gate ended with ${code}, not ${expected}`);
  return now();
}

interface Trial {
  /** All in seconds since the first request. */
  readonly exit: number;
  readonly requests: readonly number[];
  /** Resident megabytes, every other second. */
  readonly memory: readonly number[];
}

/** The built command against a scripted server, which can have many arrivals at once and knows each exactly. */
async function trial(
  folder: string,
  world: (question: Question, seconds: number, count: number) => KubeResponse,
  { namespaces = ["shop"], exitCode = 4 } = {},
): Promise<Trial> {
  const times: number[] = [];
  const since = (time: number): number => time - (times[0] ?? time);
  const server = await serve((exchange) => world(questionIn(exchange), since(now()), times.push(now())));
  const kubeconfig = await writeKubeconfig(mkdtempSync(join(folder, "trial-")), { server: server.url });
  const gate = startGate(kubeconfig, "--timeout", `${WAIT_SECONDS}s`, "--namespace", ...namespaces);
  const memory: number[] = [];
  const sample = (): void => {
    if (exitCode === 0 || since(now()) > WAIT_SECONDS - 2) return;
    memory.push(Number(execFileSync("ps", ["-o", "rss=", "-p", String(gate.pid)])) / 1024);
  };
  const sampler = setInterval(sample, 2000);
  try {
    return { exit: since(await exitOf(gate, exitCode)), requests: times.map(since), memory };
  } finally {
    clearInterval(sampler);
    server.close();
  }
}

async function waiting(folder: string): Promise<Row[]> {
  const staleReplica = (question: Question, _: number, count: number): KubeResponse =>
    (count > 3 && count % 3 === 0 ? UNEXEMPTED : CONVERGED)(question);
  const many = Array.from({ length: 40 }, (_, index) => `namespace-${index}`);
  const arriving = (arrival: number) => (question: Question, seconds: number) =>
    (seconds < arrival ? UNEXEMPTED : CONVERGED)(question);
  const waits = Promise.all([
    trial(folder, UNEXEMPTED),
    trial(folder, staleReplica),
    trial(folder, arriving(LATE_ARRIVAL), { namespaces: many, exitCode: 0 }),
  ]);
  const lags = await Promise.all(
    ARRIVALS.map(async (arrival, index) => {
      await sleep(2000 + index * 500);
      return (await trial(folder, arriving(arrival), { exitCode: 0 })).exit - arrival;
    }),
  );
  const [steady, split, wide] = await waits;
  const baseline = ARRIVALS.map((arrival) => BASELINE_SECONDS - (arrival % BASELINE_SECONDS));
  const rate = (measure: string, { requests, exit }: Trial): Row => {
    return [measure, `${requests.length} in ${exit.toFixed(1)} s`, requests.length / exit, 2];
  };
  const half = Math.floor(split.memory.length / 2);
  const [early, late] = [Math.max(...split.memory.slice(0, half)), Math.max(...split.memory.slice(half))];
  return [
    ["Gate: median lag, s (scripted server)", list(lags), median(lags), 1.5],
    ratio("Gate: median lag over that of a 30 s poll, same arrivals", median(lags), median(baseline), 0.1),
    ["Gate: lag with 40 namespaces, s", `${wide.requests.length} requests`, wide.exit - LATE_ARRIVAL, 3],
    rate("Gate: requests a second while waiting", steady),
    rate("Gate: requests a second while replicas disagree", split),
    ["Gate: peak memory while waiting, MB", `${steady.memory.length} samples`, Math.max(...steady.memory), 100],
    ratio(`Gate: peak memory in the second half of a ${WAIT_SECONDS} s wait, over the first`, late, early, 1.1, "MB"),
    ["Gate: exit after its deadline, s", `${list([steady.exit])} s`, Math.max(steady.exit - WAIT_SECONDS, 0), 2],
  ];
}

async function converged(folder: string): Promise<Row> {
  const { bin } = await ensureTools();
  const plane = await ControlPlane.start({ directory: join(folder, "plane"), bin, controllers: [], scheduler: false });
  try {
    await (await Gatekeeper.install(plane)).load({ rules: { ...ENFORCED, probes: "warn" } });
    await plane.api.create("/api/v1/namespaces/default/serviceaccounts", { metadata: { name: "default" } });
    plane.setAdmins(["bench"]);
    const cluster = { server: plane.server, "certificate-authority-data": plane.certificateAuthorityData };
    const kubeconfig = await writeKubeconfig(folder, cluster, { token: plane.tokenFor("bench") });
    const times: number[] = [];
    while (times.length < 5) times.push(-now() + (await exitOf(startGate(kubeconfig, "--namespace", "default"), 0)));
    return ["Gate: start to exit on a converged cluster, s (real kube-apiserver)", list(times), median(times), 1.5];
  } finally {
    await plane.stop();
  }
}

export async function run(folder: string): Promise<Row[]> {
  return [...(await waiting(folder)), await converged(folder)];
}
