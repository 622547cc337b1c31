import { meshUsers } from "../../../model/cluster-needs";
import { imageTag } from "../../../model/image";
import { OPERATORS } from "../../../model/operators";
import { type Span, SUPPORT, VERSIONS } from "../../../model/versions";
import { nearest } from "../../nearest";
import type { Context } from "../context";

const TABLE = `our table of ${VERSIONS.asOf}`;
const KUBERNETES = ["cluster", "kubernetesVersion"];

const within = (value: number, [first, last]: Span): boolean => first <= value && value <= last;
const minorOf = ({ settings }: Context): number => Number(settings.cluster.kubernetesVersion.split(".")[1]);
const isOver = (month: string, now: Date): boolean => month < now.toISOString().slice(0, 7);

export function checkLocation({ settings: { location, cluster }, report }: Context): void {
  if (cluster.existing || SUPPORT.regions.includes(location)) return;
  const match = nearest(location, SUPPORT.regions);
  const fix = `${match ? `did you mean "${match}"? Otherwise see` : "see"} whether AKS has added it, and waive this`;
  report("region", ["location"], `${location} is not among the regions of AKS Automatic in ${TABLE}`, fix);
}

export function checkKubernetes(context: Context): void {
  const { model, report, now } = context;
  const minor = minorOf(context);
  const ends = SUPPORT.kubernetes.get(minor);
  const withWebhooks = model.operators.filter((name) => OPERATORS[name].hasWebhooks);
  if (minor < SUPPORT.webhooksFromMinor && withWebhooks.length > 0) {
    const message = `on 1.${minor}, AKS Automatic refuses the webhooks of ${withWebhooks.join(" and ")}`;
    report("version-mismatch", KUBERNETES, message, `use "1.${SUPPORT.webhooksFromMinor}" or later`);
  } else if (!ends || isOver(ends, now)) {
    const message = ends ? `support for 1.${minor} ended in ${ends}` : `1.${minor} is not in ${TABLE}`;
    report("version-support", KUBERNETES, message, "choose one that `az aks get-versions` lists for the region");
  }
}

export function checkIstio(context: Context): void {
  const { settings, model, report, now, cite } = context;
  if (settings.cluster.existing && meshUsers(model).length === 0) return;
  const minor = minorOf(context);
  const fix = "choose one that `az aks mesh get-revisions` lists for the region";
  settings.cluster.istioRevisions.forEach((revision, index) => {
    const path = ["cluster", "istioRevisions", index];
    const known = SUPPORT.istio.get(revision);
    if (!known) report("version-support", path, `${revision} is not in ${TABLE}`, fix);
    else if (!within(minor, known.kubernetes)) {
      const message = `${revision} runs on Kubernetes 1.${known.kubernetes.join(" to 1.")}, and ${cite(KUBERNETES)} is 1.${minor}`;
      report("version-support", path, message, fix, KUBERNETES);
    } else if (isOver(known.ends, now))
      report("version-support", path, `support for ${revision} was to end in ${known.ends}`, fix);
  });
}

export function checkCnpg(context: Context): void {
  const { settings, model, report } = context;
  if (!model.operators.includes("cloudnative-pg")) return;
  const path = ["charts", "cloudnative-pg", "version"];
  const chart = settings.charts["cloudnative-pg"]?.version ?? OPERATORS["cloudnative-pg"].version;
  const known = SUPPORT.cnpg.get(/\d+\.\d+/.exec(chart)?.[0] ?? "");
  if (!known) {
    const fix = "see that its operator supports this Kubernetes and PostgreSQL, and waive this";
    return report("version-support", path, `${chart} is not in ${TABLE}`, fix);
  }
  const fix = `set ${path.join(".")} to a chart that supports it`;
  const minor = minorOf(context);
  if (minor > known.kubernetes[1]) {
    const message = `CNPG ${known.operator} supports Kubernetes 1.${known.kubernetes.join(" to 1.")}, not 1.${minor}`;
    report("version-support", KUBERNETES, message, fix);
  }
  for (const [name, { image = "" }] of Object.entries(settings.databases)) {
    const major = parseInt(imageTag(image) ?? "");
    if (Number.isNaN(major) || within(major, known.postgres)) continue;
    const message = `CNPG ${known.operator} supports PostgreSQL ${known.postgres.join(" to ")}, not ${major}`;
    report("version-support", ["databases", name, "image"], message, `use one of those, or ${fix}`);
  }
}
