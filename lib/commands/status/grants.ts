import { type ArmClient, unlessRefused } from "../../clients/azure/arm";
import { type DeclaredGrant, describeLiveGrant, undeclared } from "../../inventory/grants/left-over";
import { liveGrants } from "../../inventory/grants/live";
import type { Environment } from "../../model/environment";
import { CLUSTER_API } from "../../model/ids";
import { clusterId } from "../../model/names";
import { failed, healthy } from "../../runtime/health/verdict";
import { type Item, itemOf } from "./item";

/** The principals in a cluster's own description: its identity, the kubelet's and the add-ons'. */
function principalsOf(cluster: unknown): string[] {
  const matches = JSON.stringify(cluster ?? {}).matchAll(/"(?:principalId|objectId)":"([^"]+)"/g);
  return [...matches].map(([, id = ""]) => id.toLowerCase());
}

function note(name: string, detail: string): Item {
  return { section: "grants", name, state: "note", detail };
}

/** The grants that Azure has and the stack does not make. */
export async function grantItems(
  environment: Environment,
  declared: Promise<readonly DeclaredGrant[]>,
  arm: ArmClient,
): Promise<Item[]> {
  const [{ ours, others, unchecked }, cluster, wanted] = await Promise.all([
    liveGrants(arm, environment),
    unlessRefused(arm.get(clusterId(environment), CLUSTER_API)),
    declared,
  ]);
  const ofAks = principalsOf(cluster);
  const next = `have someone who may grant access run \`drydock up ${environment.name} --layer infra-access\``;
  const leftOver = undeclared(ours, wanted).map((grant) =>
    itemOf("grants", "left over", failed(`${describeLiveGrant(grant)}, which the file no longer grants`, next)),
  );
  return [
    ...leftOver,
    ...(leftOver.length + unchecked.length === 0 ? [itemOf("grants", "left over", healthy("none"))] : []),
    ...undeclared(others, wanted)
      .filter((grant) => grant.kind !== "role" || !ofAks.includes(grant.principal.toLowerCase()))
      .map((grant) => note("not from the file", describeLiveGrant(grant))),
    ...unchecked.map((reason) => note("not checked", reason)),
  ];
}
