import { stripVTControlCharacters } from "node:util";
import { conditionOf, isTrue, lastWarning } from "./objects";
import type { ContainerStatus, Live, Pod, Termination } from "./objects";
import { failed, waiting, worst, type Verdict } from "./verdict";

/** A start may fail once or twice while the mesh's proxy or a neighbour comes up. */
const CRASHES_ALLOWED = 2;

/** In seconds: how long each kind of trouble is given to fix itself. */
const GRACE = {
  unknownImage: 5,
  // A registry may be throttling, or a role to pull from it still propagating.
  pull: 90,
  configuration: 20,
  // Charts mount Secrets that cert-manager has yet to issue, and the kubelet retries a mount only every two minutes.
  mount: 180,
};

const UNKNOWN_IMAGE = /not ?found|manifest unknown/i;

/** Of a pod that has ended. The last line alone is often only the foot of a stack trace. */
const LOG_LINES = 5;

function describeExit({ exitCode, reason, message = "" }: Termination, lines = 1): string {
  const why = reason && reason !== "Error" ? ` (${reason})` : "";
  const said = message
    .split(/[\r\n]/)
    .map((line) => stripVTControlCharacters(line).trim())
    .filter(Boolean);
  return `exit code ${exitCode}${why}${said.length > 0 ? `: ${said.slice(-lines).join(" | ")}` : ""}`;
}

function pullAdvice(image = "", message = ""): string {
  const registry = /^[^/]+\.azurecr\.(io|cn|us)(?=\/)/i.exec(image)?.[0];
  // The kubelet also tries without credentials, so a wrong tag draws a 401 too.
  return registry && /\b40[13]\b|unauthorized|forbidden|denied/i.test(message) && !UNKNOWN_IMAGE.test(message)
    ? `let the cluster pull from ${registry}: add its resource id to \`registries\`, and deploy infra-access; a new role can take ten minutes`
    : "correct the image's name and tag, or the credentials for its registry";
}

function containerTrouble(
  { metadata: { name, namespace } }: Pod,
  container: ContainerStatus,
  crashesAllowed: number,
): Verdict | undefined {
  const { reason, message = reason } = container.state?.waiting ?? {};
  const who = `pod ${name}, container ${container.name},`;
  const fixImage = pullAdvice(container.image, message);
  switch (reason) {
    case "InvalidImageName":
    case "ErrImageNeverPull":
      return failed(`${who} has an unusable image ${container.image}: ${message}`, fixImage);
    case "ErrImagePull":
    case "ImagePullBackOff": {
      const grace = UNKNOWN_IMAGE.test(message ?? "") ? GRACE.unknownImage : GRACE.pull;
      return failed(`${who} cannot pull ${container.image}: ${message}`, fixImage, grace);
    }
    case "CreateContainerConfigError":
    case "CreateContainerError":
      return failed(
        `${who} cannot start: ${message}`,
        `create what it names in namespace ${namespace}, or correct the setting`,
        GRACE.configuration,
      );
    case "CrashLoopBackOff":
    case "RunContainerError": {
      const { restartCount = 0, lastState } = container;
      const exit = lastState?.terminated ? describeExit(lastState.terminated) : message;
      const seen = `${who} keeps crashing with ${exit} (${restartCount} restarts)`;
      const logs = `kubectl logs -n ${namespace} ${name} -c ${container.name} --previous`;
      return restartCount > crashesAllowed ? failed(seen, logs) : waiting(seen, logs);
    }
    default:
      return undefined;
  }
}

function containersOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

export function isFinished(pod: Pod): boolean {
  return pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed";
}

/** Why a pod ended in failure. A sidecar, which comes first, may have been killed only because the rest had ended. */
export function describeFailure(pod: Pod): string {
  const exit = containersOf(pod).findLast(({ state }) => state?.terminated?.exitCode)?.state?.terminated;
  const why = exit ? describeExit(exit, LOG_LINES) : (pod.status?.message ?? "no reason given");
  return `pod ${pod.metadata.name} ended with ${why}`;
}

/** What keeps a pod from being ready. Nothing, for one that is ready, finished or on its way out. */
export function podTrouble(pod: Pod, objects: readonly Live[], crashesAllowed = CRASHES_ALLOWED): Verdict | undefined {
  const { name, namespace, deletionTimestamp } = pod.metadata;
  if (deletionTimestamp || isFinished(pod) || isTrue(pod, "Ready")) return undefined;
  const describe = `kubectl describe pod -n ${namespace} ${name}`;

  const scheduled = conditionOf(pod, "PodScheduled");
  if (scheduled?.status === "False") {
    // Never final: a node for it may be minutes away.
    const reason = `pod ${name} is Pending: ${scheduled.message?.replace(/ (no new claims|preemption:).*/s, "") ?? scheduled.reason}`;
    const next = "compare the pod's selector, tolerations and requests with its pool's labels, taint, sizes and limits";
    return waiting(reason, next);
  }

  const trouble = worst(containersOf(pod).map((container) => containerTrouble(pod, container, crashesAllowed)));
  if (trouble) return trouble;

  const running = pod.status?.phase === "Running";
  const mounted = running || isTrue(pod, "PodReadyToStartContainers");
  const mount = mounted ? undefined : lastWarning(objects, pod, "FailedMount")?.message;
  if (mount && /(secret|configmap) ".*" not found/.test(mount)) {
    return failed(`pod ${name} cannot start: ${mount}`, `create it in namespace ${namespace}`, GRACE.mount);
  }
  const warning = running ? lastWarning(objects, pod, "Unhealthy")?.message : mount;
  const reason = `pod ${name} is ${running ? "running but not ready" : "starting"}${warning ? `: ${warning}` : ""}`;
  return waiting(reason, describe);
}

/** A pod from before the latest change cannot fail that change, but its controller may wait on it for ever. */
export function oldPodTrouble(pod: Pod, objects: readonly Live[]): Verdict | undefined {
  const trouble = podTrouble(pod, objects);
  if (trouble?.state !== "failed") return trouble;
  const { name, namespace } = pod.metadata;
  return waiting(`the old ${trouble.reason}`, `have it replaced: kubectl delete pod -n ${namespace} ${name}`);
}
