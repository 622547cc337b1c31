import { condition, type Container, type Pod, type SourceReference } from "../objects";

/** The keys of a Secret or ConfigMap in the pod's namespace, or undefined when there is none. */
export type KeysOf = (kind: "Secret" | "ConfigMap", name: string) => readonly string[] | undefined;

export interface Waiting {
  readonly reason: string;
  readonly message?: string;
}

interface PodClock {
  /** Since the pod's containers could first start, or since they were found unable to. */
  readonly seconds: number;
  readonly startedAt: string;
  readonly ready: boolean;
}

interface Report {
  readonly outcome: "waiting" | "running" | "crashing" | "failed" | "done";
  readonly ready: boolean;
  readonly [field: string]: unknown;
}

const IMAGE = /^[a-zA-Z0-9.-]+(:\d+)?(\/[a-z0-9._-]+)*(:\w[\w.-]*)?(@\w+:[0-9a-f]{32,})?$/;
export const MAX_RESTARTS = 5;

/** Why a container cannot be created, in the kubelet's words. */
export function waitingReason({ metadata, spec }: Pod, container: Container, keysOf: KeysOf): Waiting | undefined {
  const missing = (kind: "Secret" | "ConfigMap", source?: SourceReference): string[] => {
    if (!source || source.optional) return [];
    const keys = keysOf(kind, source.name);
    if (!keys) return [`${kind.toLowerCase()} "${source.name}" not found`];
    const { key, name } = source;
    return key && !keys.includes(key) ? [`couldn't find key ${key} in ${kind} ${metadata.namespace}/${name}`] : [];
  };
  const unmounted = spec.volumes?.flatMap(({ secret, configMap }) => [
    ...missing("Secret", secret && { name: secret.secretName, optional: secret.optional }),
    // Every namespace has this one on a real cluster.
    ...(configMap?.name === "kube-root-ca.crt" ? [] : missing("ConfigMap", configMap)),
  ]);
  if (unmounted?.length) return { reason: "ContainerCreating" };

  const { image, env = [], envFrom = [] } = container;
  if (!IMAGE.test(image)) {
    return { reason: "InvalidImageName", message: `couldn't parse image name "${image}": invalid reference format` };
  }
  if (/^[^/]+\.invalid(:\d+)?\//.test(image)) {
    return { reason: "ErrImagePull", message: `failed to pull and unpack image "${image}": no such host` };
  }
  const [message] = [
    ...envFrom.flatMap((from) => [...missing("Secret", from.secretRef), ...missing("ConfigMap", from.configMapRef)]),
    ...env.flatMap(({ valueFrom: from }) => [
      ...missing("Secret", from?.secretKeyRef),
      ...missing("ConfigMap", from?.configMapKeyRef),
    ]),
  ];
  return message ? { reason: "CreateContainerConfigError", message } : undefined;
}

function crashes({ command = [] }: Container): boolean {
  return /(^|\/)false$/.test(command[0] ?? "");
}

/** What the kubelet would report. No container runs: one whose command is `false` fails, and any other succeeds. */
export function podStatus(pod: Pod, keysOf: KeysOf, { seconds, startedAt, ready }: PodClock): object {
  const { containers, initContainers = [], restartPolicy = "Always" } = pod.spec;
  const exit = (exitCode: number): object => ({
    terminated: { exitCode, reason: exitCode ? "Error" : "Completed", startedAt, finishedAt: startedAt },
  });
  const report = (container: Container, completes: boolean, held: boolean): Report => {
    const { name, image } = container;
    const base = { name, image, ready: false, started: false, restartCount: 0 };
    const waiting = held ? { reason: "PodInitializing" } : waitingReason(pod, container, keysOf);
    if (waiting?.reason === "ErrImagePull" && seconds >= 1) {
      const message = `Back-off pulling image "${image}": ErrImagePull: ${waiting.message}`;
      return { ...base, state: { waiting: { reason: "ImagePullBackOff", message } }, outcome: "waiting" };
    }
    if (waiting) return { ...base, state: { waiting }, outcome: "waiting" };
    if (!crashes(container)) {
      return completes
        ? { ...base, state: exit(0), outcome: "done" }
        : { ...base, ready, started: true, state: { running: { startedAt } }, outcome: "running" };
    }
    if (restartPolicy === "Never") return { ...base, state: exit(1), outcome: "failed" };
    const backOff = { reason: "CrashLoopBackOff", message: `back-off restarting failed container=${name}` };
    const restartCount = Math.min(1 + Math.floor(seconds), MAX_RESTARTS);
    return { ...base, restartCount, state: { waiting: backOff }, lastState: exit(1), outcome: "crashing" };
  };

  const isJob = restartPolicy !== "Always";
  const init = initContainers.map((each) => report(each, isJob || each.restartPolicy !== "Always", false));
  const initialized = init.every(({ outcome }) => outcome === "done" || outcome === "running");
  const main = containers.map((container) => report(container, isJob, !initialized));
  const outcomes = [...init, ...main].map(({ outcome }) => outcome);
  const allReady = main.every((container) => container.ready);
  const reason = allReady ? "" : "ContainersNotReady";
  const statuses = (reports: Report[]): object[] => reports.map((one) => ({ ...one, outcome: undefined }));
  return {
    phase: phaseOf(outcomes),
    startTime: startedAt,
    conditions: [
      condition(pod, "PodScheduled", true, ""),
      condition(pod, "Initialized", initialized, initialized ? "" : "ContainersNotInitialized"),
      ...["ContainersReady", "Ready"].map((type) => condition(pod, type, allReady, reason)),
    ],
    initContainerStatuses: statuses(init),
    containerStatuses: statuses(main),
  };
}

function phaseOf(outcomes: readonly string[]): string {
  if (outcomes.includes("failed")) return "Failed";
  if (outcomes.includes("waiting")) return "Pending";
  return outcomes.every((outcome) => outcome === "done") ? "Succeeded" : "Running";
}
