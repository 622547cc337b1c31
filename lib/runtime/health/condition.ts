import { conditionOf, type Live } from "./objects";
import { failed, healthy, waiting, type Verdict } from "./verdict";

export function describeCommand({ kind, metadata: { name, namespace } }: Live): string {
  return `kubectl describe ${kind.toLowerCase()} ${namespace ? `-n ${namespace} ` : ""}${name}`;
}

export function judgeCondition(object: Live | undefined, type: string): Verdict {
  if (!object) return failed("it does not exist", "run `drydock up`, which puts it back", 5);
  const { generation = 0 } = object.metadata;
  const next = describeCommand(object);
  const condition = conditionOf(object, type);
  if (!condition) return waiting(`its controller has not reported ${type} yet`, next);
  if ((condition.observedGeneration ?? generation) < generation) {
    return waiting("its controller has not seen the change yet", next);
  }
  if (condition.status === "True") return healthy(type);
  return waiting([`not ${type}`, condition.message || condition.reason].filter(Boolean).join(": "), next);
}
