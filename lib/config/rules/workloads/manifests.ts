import { appIdentity } from "../../../model/access";
import { adjust } from "../../../model/adjust";
import { CLUSTER_SCOPED, isCustom } from "../../../model/objects";
import { PatchError } from "../../../model/patch";
import { type AppWorkload, runsImage } from "../../../model/workloads";
import { isRecord, unique } from "../../../records";
import { quote } from "../../finding";
import { holdsSecretData, type Manifest, readManifests, SECRET_DATA } from "../../manifests";
import type { Context } from "../context";
import { reservedFor } from "./namespaces";

type ManifestsWorkload = Extract<AppWorkload, { kind: "manifests" }>;

/** Helm keeps a release in one Secret, with our objects in it twice, compressed. */
const MOST_BYTES = 1.5 * 2 ** 20;

function checkAdjustments(app: ManifestsWorkload, manifests: readonly Manifest[], context: Context): void {
  const { patch, pool } = app.settings;
  const serviceAccount = appIdentity(context.environment, app)?.serviceAccount.name;
  // Only whether they fit is asked here, and not what they set.
  const placement = pool === undefined ? undefined : { nodeSelector: {}, tolerations: [] };
  const identity = serviceAccount === undefined ? undefined : { serviceAccount, clientId: "" };
  try {
    adjust(
      manifests.map(({ object }) => object),
      { patch, placement, identity },
    );
  } catch (error) {
    if (!(error instanceof PatchError)) throw error;
    const [key, index] = error.path;
    const path = [...app.path, key, ...(index === undefined ? [] : [index])];
    const parts = ["kind", "name", "merge", "serviceAccount"].map((part) => [...path, part]);
    context.report("unknown-name", path, error.problem, error.next.join(), ...parts);
  }
}

function checkReadyWhen(
  { path, settings }: ManifestsWorkload,
  manifests: readonly Manifest[],
  { report }: Context,
): void {
  const fields = Object.keys(settings.readyWhen ?? {});
  if (fields.length > 0 && !manifests.some(({ object }) => isCustom(object))) {
    const fix = "remove it; workloads are waited for without it";
    report("no-effect", [...path, "readyWhen"], "this is for custom resources, and the manifests hold none", fix);
  }
  for (const field of fields.filter((field) => !/^(status|spec)(\.[\w/-]+)+$/.test(field))) {
    const fix = "write it like status.health, or status.conditions.Available.status for a condition";
    report("invalid-value", [...path, "readyWhen", field], `${quote(field)} is not a dotted path into the status`, fix);
  }
}

function checkHomes({ path }: ManifestsWorkload, manifests: readonly Manifest[], { model, report }: Context): void {
  const made = [
    ...Object.values(model.namespaces).flat(),
    ...model.environment.safeguards.excludedNamespaces,
    "default",
  ];
  const named = manifests.flatMap(({ object }) =>
    CLUSTER_SCOPED.test(object.kind) ? [] : (object.metadata.namespace ?? []),
  );
  for (const namespace of unique(named).filter((each) => !made.includes(each) && !reservedFor(each, model))) {
    const message = `an object is in the namespace ${namespace}, which this file does not make`;
    report("app-doubt", [...path, "manifests"], message, `add \`${namespace}: {}\` under \`namespaces\``);
  }
}

function checkManifests(context: Context): void {
  const { model, projectDirectory, report } = context;
  for (const app of model.apps) {
    if (app.kind !== "manifests" || !app.settings.manifests) continue;
    const at = [...app.path, "manifests"];
    const { manifests, problems } = readManifests(app.settings.manifests, app.namespace, projectDirectory);
    for (const { rule, message, fix } of problems) report(rule, at, message, fix);
    if (problems.length > 0) continue;
    if (Buffer.byteLength(JSON.stringify(manifests.map(({ object }) => object))) > MOST_BYTES) {
      report("limit", at, "its objects take more than 1.5 MiB, which is too much for one release", "split the app");
    }
    checkAdjustments(app, manifests, context);
    checkReadyWhen(app, manifests, context);
    checkHomes(app, manifests, context);
  }
}

/** For every kind of app. */
function checkPatches({ model, report }: Context): void {
  for (const app of model.apps) {
    const { path, settings } = app;
    for (const [index, { kind, merge }] of (settings.patch ?? []).entries()) {
      const at = [...path, "patch", index, "merge"];
      if (holdsSecretData({ ...merge, kind }))
        report("invalid-value", at, `this ${SECRET_DATA.message}`, SECRET_DATA.fix);
      else if (runsImage(app) && isRecord(merge?.metadata) && (merge.metadata.name ?? merge.metadata.namespace))
        report(
          "conflict",
          at,
          "an image's objects find each other by the app's name and namespace",
          "change those instead",
        );
      else if (Object.keys(merge ?? {}).length === 0)
        report("no-effect", at, "this changes nothing", "remove the patch");
    }
  }
}

export const MANIFEST_RULES = [checkManifests, checkPatches];
