import { type KubeClient, unlessMissing } from "../clients/kube/client";
import { DrydockError, type Explanation } from "../errors";
import { OPERATOR_CHARTS, OPERATORS } from "../model/operators";
import { TENANT_ANNOTATION, TENANT_HOME } from "../model/tenancy";
import { unique } from "../records";
import { claimsPath } from "./claims";
import { collection, listIfServed } from "./collections";
import { type ClaimTask, DATABASE_LABEL } from "./contract";
import { waiting } from "./health/verdict";
import { isKept, releaseOf } from "./helm-marks";
import { findDefinedKinds, Holdings, type LiveObject, nameOf, tenantIn } from "./holdings";
import { isConflict } from "./secrets/write";
import type { Wait } from "./wait";

/** Those of the objects that the cluster has. It has none of a kind that it does not serve yet. */
async function findClaimed(kube: KubeClient, { all }: Holdings, titles: string): Promise<LiveObject[]> {
  const found = titles.split(" ").map(async (title) => {
    const [apiVersion = "", kind = "", name = ""] = title.split(",");
    if (kind === "Namespace") return all.find(({ metadata }) => metadata.name === name);
    const path = await unlessMissing(kube.pathOf({ apiVersion, kind, metadata: { name } }));
    return path ? kube.get<LiveObject>(path) : undefined;
  });
  return (await Promise.all(found)).filter((object) => object !== undefined);
}

function explain(object: LiveObject, tenant: string): Explanation {
  const { kind, metadata } = object;
  const release = releaseOf(object);
  const seen = `${nameOf(object)} exists${release ? `, from the Helm release ${release.namespace}/${release.name}` : ""}`;
  const isNamespace = kind === "Namespace";
  const operator = OPERATOR_CHARTS.find(
    (name) => (isNamespace ? OPERATORS[name].namespace : OPERATORS[name].definition) === metadata.name,
  );
  if (operator) {
    const next = `drydock neither shares nor replaces somebody else's ${operator}. Leave out of the file what needs it: ${OPERATORS[operator].installedFor}; or have its owner remove it, with its namespace and its CRDs`;
    return { details: [seen], next };
  }
  if (!isNamespace) return { details: [seen], next: "use another name in the file" };
  const give = `kubectl annotate namespace ${metadata.name} ${TENANT_ANNOTATION}=${tenant}`;
  const isGiveable = metadata.name !== "default";
  const otherwise = `; or, if \`drydock down\` may delete it with all that it holds, have its owner run \`${give}\``;
  return { details: [seen], next: `use another namespace${isGiveable ? otherwise : ""}` };
}

/** Two environments would share one storage class, one home for generated values, and the labels that find their data. */
async function signsOfAnother(kube: KubeClient, holdings: Holdings): Promise<string[]> {
  const paths = [collection("Cluster", undefined, { labelSelector: DATABASE_LABEL }), claimsPath()];
  const data = await Promise.all(paths.map((path) => listIfServed<LiveObject>(kube, path)));
  const marked = holdings.all.filter((each) => tenantIn(each) && !holdings.has(each));
  return [
    ...marked.map((each) => `${nameOf(each)} belongs to ${tenantIn(each)}`),
    ...data.flat().flatMap((each) => (holdings.has(each) ? [] : `${nameOf(each)} has drydock's labels`)),
  ];
}

/** Why the stack may not be deployed, if it would write to something that is not the environment's. It only reads. */
export async function refuseTakeOver(
  kube: KubeClient,
  holdings: Holdings,
  { tenant, objects }: Pick<ClaimTask, "tenant" | "objects">,
): Promise<DrydockError | undefined> {
  const [another, found] = await Promise.all([signsOfAnother(kube, holdings), findClaimed(kube, holdings, objects)]);
  if (another.length > 0) {
    return new DrydockError(`this cluster hosts another environment, so nothing of ${tenant} was written to it`, {
      details: another,
      next: "a cluster takes one environment: put these apps in the other one's file, or first take that one down",
    });
  }
  const problems = found.filter((each) => !holdings.has(each)).map((each) => explain(each, tenant));
  if (problems.length === 0) return undefined;
  const causes = unique(problems.map(({ next }) => next)).map((next) => ({
    details: problems.filter((each) => each.next === next).flatMap(({ details = [] }) => details),
    next,
  }));
  return new DrydockError(
    `${tenant} would take over what it did not make, so nothing was written to the cluster`,
    causes,
  );
}

/** Of two environments that come at once, only one can make the home, and the other then finds it. */
export async function claim(wait: Wait, task: ClaimTask): Promise<string> {
  const { client } = wait;
  const { requires } = task;
  if (requires && !(await wait.retry(() => client.get(`/apis/${requires.apiVersion}`)))) {
    throw new DrydockError(requires.lack, { next: requires.fix });
  }
  await wait.poll(async () => {
    const holdings = await Holdings.read(client, task.tenant);
    const refusal = await refuseTakeOver(client, holdings, task);
    if (refusal) throw refusal;
    if (holdings.hasNamespace(TENANT_HOME)) return undefined;
    const metadata = { name: TENANT_HOME, annotations: { [TENANT_ANNOTATION]: task.tenant } };
    return client.create(collection("Namespace", undefined), { metadata }).then(
      () => undefined,
      (error: unknown) => (isConflict(error) ? waiting(`${TENANT_HOME} has just been made`) : Promise.reject(error)),
    );
  });
  return "nothing of anybody else's is taken over";
}

/** Helm deletes a chart's CRDs with it unless they say `keep`, and Kubernetes then deletes every object of those kinds. */
export async function spareOthers(wait: Wait, tenant: string): Promise<string> {
  const holdings = await wait.retry(() => Holdings.read(wait.client, tenant));
  const kinds = await wait.retry(() => findDefinedKinds(wait.client, holdings));
  const details = kinds
    .filter(({ definition }) => !isKept(definition))
    .flatMap(({ definition, objects }) =>
      objects
        .filter((each) => !holdings.has(each))
        .map((each) => `${nameOf(each)} would go with the CRD of the release ${releaseOf(definition)?.name}`),
    );
  if (details.length === 0) return "none goes with a CRD of ours";
  throw new DrydockError(`uninstalling ${tenant} would delete objects that are not its own, so no release was`, {
    details,
    next: "have their owner delete them; or deploy that release with `helm.sh/resource-policy: keep` on its CRDs, as by a `patch`",
  });
}
