import type { ArmClient } from "../../clients/azure/arm";
import { countChanges } from "../../clients/terraform/events";
import type { Stack } from "../../clients/terraform/stack";
import type { StateResource } from "../../clients/terraform/state";
import { DrydockError } from "../../errors";
import type { Environment } from "../../model/environment";
import { CLUSTER_API } from "../../model/ids";
import type { Layer } from "../../model/layers";
import { clusterId } from "../../model/names";
import { failed, healthy, type Verdict } from "../../runtime/health/verdict";
import { type Item, itemOf } from "./item";

/** @param plan Ask Terraform for pending changes too, which takes seconds. */
export async function judgeLayer(
  { name }: Environment,
  stack: Stack,
  resources: readonly StateResource[],
  plan: boolean,
): Promise<Verdict> {
  const up = `run \`drydock up ${name}\``;
  if (resources.length === 0) return failed("not deployed", up);
  const tainted = resources.filter((resource) => resource.tainted).map(({ address }) => address);
  if (tainted.length > 0) return failed(`its last run failed at ${tainted.join(", ")}`, up);
  if (!plan) return healthy(`deployed, ${resources.length} resources`);
  const { changes } = await stack.preview();
  if (changes.length > 0)
    return failed(`changes are pending: ${countChanges(changes)}`, `see them with \`drydock plan ${name}\``);
  return healthy(`deployed, ${resources.length} resources, no changes pending`);
}

/** For a caller who may not read a layer's state. Azure can still tell whether infra's cluster is there. */
export async function withoutState(
  arm: ArmClient,
  environment: Environment,
  layer: Layer,
  error: Error,
): Promise<Item[]> {
  const { summary, details, next } = DrydockError.from(error);
  const unread = new DrydockError("its state cannot be read", { details: [summary, ...details], next });
  const unknown = itemOf("layers", layer, unread);
  if (layer !== "infra") return [unknown];
  const verdict = await arm.get(clusterId(environment), CLUSTER_API).then(
    (cluster) => {
      const state = cluster?.properties?.provisioningState;
      const seen = cluster ? `Azure reports it as ${state}` : "Azure has no such cluster";
      const next = environment.cluster.existing ? "ask its owner" : `run \`drydock up ${environment.name}\``;
      return cluster && state !== "Failed" ? healthy(seen) : failed(seen, next);
    },
    (cause: Error) => cause,
  );
  return [unknown, itemOf("platform", "cluster", verdict)];
}
