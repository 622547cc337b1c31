import type { Problem } from "../../clients/terraform/failure";
import type { Stack } from "../../clients/terraform/stack";
import { objectsOf } from "../../inventory/stack-json";

/** The API server's refusal of one object. Helm joins several with `&&`. */
const INVALID = /(\w+)(?:\.[\w.]+)? "([^"]+)" is invalid: \[?([\w.[\]]+): (.*)/s;
const IMMUTABLE = /is immutable|may not change|cannot change roleRef|updates to .* are forbidden/s;

const STOPS = "its pods stop until `up` has made it again";
/** The kinds that hold no data of their own, and what deleting one costs. */
const COSTS: Readonly<Record<string, string>> = {
  Deployment: STOPS,
  DaemonSet: STOPS,
  ReplicaSet: STOPS,
  Pod: "`up` starts it again",
  StatefulSet: `${STOPS}, and its volumes stay unless its persistentVolumeClaimRetentionPolicy deletes them`,
  Job: "it will run again. If the Job has not changed, AKS has raised its resources: ask for at least 100m and 100Mi",
  Service: "it gets a new address",
  ConfigMap: "`up` makes it again",
  Secret: "it gets the chart's content",
  RoleBinding: "its rights lapse until `up` has made it again",
  ClusterRoleBinding: "its rights lapse until `up` has made it again",
  StorageClass: "its volumes stay as they are",
};

/** Says how to get past a release's change to a field that Kubernetes does not let change. Other problems pass through. */
export function explainImmutable(stack: Pick<Stack, "block">, problem: Problem): Problem {
  // The dry run that comes before a release meets the refusal first.
  const address = problem.address?.replace(/^terraform_data\.(.*)_preflight$/, "helm_release.$1");
  const body = address?.startsWith("helm_release.") && stack.block(address);
  if (!address || !body) return problem;
  const refusals = problem.message.split(/ && (?=cannot patch )/).map((text) => {
    const [, kind = "", name = "", field = "", why = ""] = INVALID.exec(text) ?? [];
    return { text, kind, name, field, immutable: IMMUTABLE.test(why) };
  });
  const clashes = refusals.filter(({ immutable }) => immutable);
  if (clashes.length === 0) return problem;

  const declared = objectsOf({ mode: "resource", type: "helm_release", address, body });
  const steps = clashes.map(({ kind, name }) => {
    const cost = COSTS[kind];
    if (!cost) return `next: put that setting of ${kind} ${name} back, since deleting it may delete data`;
    const object = declared.find((each) => each.kind === kind && each.metadata.name === name);
    const namespace = object?.metadata.namespace ?? String(body.namespace ?? "default");
    return `next: undo the change; or run \`kubectl delete ${kind.toLowerCase()} -n ${namespace} ${name}\` and then \`up\` again: ${cost}`;
  });
  const seen = refusals.map(({ text, kind, name, field, immutable }) =>
    immutable ? `${kind} ${name} exists, and this would change its ${field}, which is immutable` : text,
  );
  return { ...problem, message: [...seen, ...steps].join("\n") };
}
