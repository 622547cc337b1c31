import { applyPatches, type Patchable, PatchError } from "../../../../model/patch";
import { headlessService, LONGEST_NAME, portsOf } from "../../../../model/ports";
import type { ImageWorkload } from "../../../../model/workloads";
import { isRecord } from "../../../../records";
import type { Context } from "../../context";

const NOT_FOR_JOBS = {
  "it has no Service": ["host", "port", "ports"],
  "each run is one pod": ["replicas"],
  "it keeps no disk": ["volumes"],
  "it is not probed": ["healthPath", "healthCommand"],
} as const;

export function checkJob({ kind, path, settings }: ImageWorkload, { report, cite }: Context): void {
  if (kind === "image") return;
  if (settings.job && kind === "cron") {
    const message = `a job runs once for each spec, and ${cite([...path, "schedule"])} runs it again and again`;
    report("conflict", [...path, "job"], message, "keep one of the two; for both, write two apps");
  }
  const cause = cite([...path, kind === "job" ? "job" : "schedule"]);
  for (const [why, keys] of Object.entries(NOT_FOR_JOBS)) {
    for (const key of keys.filter((key) => settings[key] !== undefined && settings[key] !== "none")) {
      report("no-effect", [...path, key], `with ${cause} it runs to completion, and ${why}`, "remove one of the two");
    }
  }
}

/** The finished Job is the only record that it has run. */
export function checkJobRecord({ kind, path, settings }: ImageWorkload, { report }: Context): void {
  for (const [index, patch] of (kind === "job" ? (settings.patch ?? []) : []).entries()) {
    const spec = patch.merge?.spec;
    if (patch.kind !== "Job" || !isRecord(spec) || typeof spec.ttlSecondsAfterFinished !== "number") continue;
    const message = "once its Job is cleared away, any upgrade of the app runs it again, even one for a new timeout";
    report(
      "app-doubt",
      [...path, "patch", index],
      message,
      "remove ttlSecondsAfterFinished: only the latest Job is kept",
    );
  }
}

function workloadKind({ kind, settings }: ImageWorkload): string {
  if (kind === "image") return settings.volumes ? "StatefulSet" : "Deployment";
  return kind === "job" ? "Job" : "CronJob";
}

export function checkName(app: ImageWorkload, { model, report, cite }: Context): void {
  const { name, namespace, path } = app;
  const kind = workloadKind(app);
  if (["CronJob", "StatefulSet"].includes(kind) && name.length > LONGEST_NAME) {
    report("limit", path, `the name of a ${kind} has at most ${LONGEST_NAME} characters`, "shorten it");
  }
  const other = model.apps.find((each) => each.name === headlessService(name) && each.namespace === namespace);
  if (kind === "StatefulSet" && other) {
    report("conflict", other.path, `this is also the name of a Service of ${cite(path)}`, "rename the app");
  }
}

/** By the names that a patch knows them by. */
function objectsOf(app: ImageWorkload): Patchable[] {
  const { name, kind, settings } = app;
  const serves = kind === "image";
  const objects: [kind: string, isMade: unknown, name?: string][] = [
    ["ServiceAccount", true],
    ["ConfigMap", Object.keys(settings.files ?? {}).length > 0, `${name}-files-<hash>`],
    [workloadKind(app), true],
    ["Service", serves && portsOf(settings).length > 0],
    ["Service", serves && settings.volumes, headlessService(name)],
    ["PodDisruptionBudget", serves],
    ["HorizontalPodAutoscaler", serves && settings.autoscale],
  ];
  return objects.filter(([, isMade]) => isMade).map(([kind, , own = name]) => ({ kind, metadata: { name: own } }));
}

/** Whether a patch fits the object that it matches is known only at synth. */
export function checkPatchTargets(app: ImageWorkload, { report }: Context): void {
  for (const [index, patch] of (app.settings.patch ?? []).entries()) {
    try {
      applyPatches(objectsOf(app), [{ ...patch, merge: {} }]);
    } catch (error) {
      if (!(error instanceof PatchError)) throw error;
      const at = [...app.path, "patch", index];
      report("unknown-name", at, error.problem, error.next.join(), [...at, "kind"], [...at, "name"]);
    }
  }
}
