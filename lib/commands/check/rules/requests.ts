import { LEAST_RESOURCES } from "../../../model/pods";
import { quantity } from "../../../quantity";
import type { Field } from "../field";
import type { Subject } from "../subject";
import { containersOf, ownerOf } from "./pods";
import { type Breach, type Neighbours, type Rule, where } from "./rule";

export const CLUSTER = "Cluster.postgresql.cnpg.io";
const OBJECT_STORE = "ObjectStore.barmancloud.cnpg.io";

/** AKS fills in their requests. */
const MUTATED = ["Deployment", "StatefulSet", "DaemonSet", "Job"];

type Lacks = (resources: Field, name: string) => boolean;

const lacksRequest: Lacks = (resources, name) => !resources.get("requests", name).text;
const hasLimit: Lacks = (resources, name) => Boolean(resources.get("limits", name).text);

/** The fields that hold `resources`. CNPG makes bare Pods of its own. */
function holdersOf(subject: Subject): Field[] {
  const spec = subject.object.get("spec");
  if (subject.kind === CLUSTER) return [spec];
  if (subject.kind === OBJECT_STORE) return [spec.get("instanceSidecarConfiguration")];
  return containersOf(subject, ["initContainers", "containers"]);
}

function lacking(subject: Subject, lacks: Lacks, consequence = ""): Breach[] {
  return where(holdersOf(subject), (holder) => {
    const missing = ["cpu", "memory"].filter((name) => lacks(holder.get("resources"), name));
    return missing.length > 0 && `${ownerOf(holder, subject)} has no ${missing.join(" or ")} request${consequence}`;
  });
}

/** Before any policy looks at a Pod, the API server takes a missing request from its limit, or from a LimitRange. */
function lacksAsPod(neighbours: Neighbours): Lacks {
  const limits = neighbours("LimitRange")
    .flatMap(({ object }) => object.get("spec", "limits").items)
    .filter((limit) => limit.get("type").text === "Container");
  const supplied = (name: string): boolean =>
    limits.some((limit) => ["defaultRequest", "default", "max", "min"].some((key) => limit.get(key, name).text));
  return (resources, name) => lacksRequest(resources, name) && !hasLimit(resources, name) && !supplied(name);
}

/** Whether Pods are sure to be made of it that no mutator has repaired. */
function makesBarePods({ kind, object }: Subject, neighbours: Neighbours): boolean {
  if (kind !== OBJECT_STORE) return kind !== "CronJob" && !MUTATED.includes(kind);
  return neighbours(CLUSTER)
    .flatMap((cluster) => cluster.object.get("spec", "plugins").items)
    .some((plugin) => plugin.get("parameters", "barmanObjectName").text === object.get("metadata", "name").text);
}

/** A Job's template cannot change, and an upgrade puts back what AKS has raised. A hook is made anew, and ours keeps it. */
function raisedInJob(subject: Subject): Breach[] {
  const isHook = subject.object.get("metadata", "annotations", "helm.sh/hook").isSet;
  if (subject.kind !== "Job" || isHook || subject.inOwnChart) return [];
  return containersOf(subject).flatMap((container) =>
    Object.entries(LEAST_RESOURCES).flatMap(([name, least]) => {
      const amounts = ["requests", "limits"].map((kind) => container.get("resources", kind, name));
      const outcome = `to ${least}, and every later upgrade then fails on it: ask for ${least}`;
      return where(
        amounts,
        ({ text }) => quantity(text) < quantity(least) && `AKS raises this Job's ${text} ${outcome}`,
      );
    }),
  );
}

export const REQUESTS: Rule = {
  level: "denied",
  fix: "set resources.requests.cpu and .memory; if a LimitRange gives them to Pods, check it together with this",
  breaches: (subject, neighbours) =>
    makesBarePods(subject, neighbours) ? lacking(subject, lacksAsPod(neighbours)) : [],
  doubts: (subject, neighbours) => {
    const asPod = lacksAsPod(neighbours);
    if (MUTATED.includes(subject.kind)) {
      // AKS's manual says that the mutator leaves a lone memory limit as it is, and its other sources that it copies it.
      const lone: Lacks = (resources, name) =>
        name === "memory" && lacksRequest(resources, name) && hasLimit(resources, name);
      return [...lacking(subject, lone, ", and AKS may not take one from its limit"), ...raisedInJob(subject)];
    }
    // Gatekeeper judges a workload by its template, which has had neither of a Pod's defaults.
    switch (subject.kind) {
      case "CronJob":
        return lacking(subject, lacksRequest, "; AKS gives one to its Jobs, but may refuse the CronJob itself");
      case "ReplicaSet":
      case "ReplicationController":
        return lacking(
          subject,
          (resources, name) => lacksRequest(resources, name) && !asPod(resources, name),
          "; its Pods would get one, but AKS may refuse the template",
        );
      case OBJECT_STORE:
        return makesBarePods(subject, neighbours)
          ? []
          : lacking(subject, asPod, ", so AKS would refuse the Pods of a Cluster that archives to it");
      default:
        return [];
    }
  },
};
