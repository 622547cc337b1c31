import { DrydockError } from "../../errors";
import { CLUSTER_TYPE } from "../../model/ids";
import { type Layer, stackName } from "../../model/layers";
import { clusterId, groupId, type EnvironmentKey } from "../../model/names";
import { templateResources } from "../stack-json";
import type { Existing, Found, Recorded } from "./existing";

type Claims = Pick<Existing, "states" | "group" | "cluster">;

/** Where a layer was deployed, if that is not where the file says. */
function elsewhere(environment: EnvironmentKey, { group, cluster, resources }: Recorded): string | undefined {
  const unless = (id: string | undefined, ours: string): string | undefined =>
    id?.toLowerCase() === ours.toLowerCase() ? undefined : id;
  if (!environment.cluster?.existing) {
    // The cluster's id, because a `cluster.existing` that was removed is put back from it.
    const place = unless(group, groupId(environment));
    return place && (cluster ?? place);
  }
  if (cluster) return unless(cluster, clusterId(environment));
  const made = resources.flatMap(({ attributes }) => templateResources(attributes));
  if (made.some(({ type }) => type === CLUSTER_TYPE)) return `${group}, with a cluster of its own`;
  return unless(group, groupId(environment));
}

function refuseOtherState(environment: EnvironmentKey, { states }: Claims): DrydockError | undefined {
  const { name, cluster } = environment;
  const ours = groupId(environment) + (cluster?.existing ? ` and ${clusterId(environment)}` : "");
  const others = Object.entries(states).flatMap(([layer, state]) => {
    const place = elsewhere(environment, state);
    return place ? `${stackName(name, layer as Layer)} was deployed to ${place}` : [];
  });
  if (others.length === 0) return undefined;
  return new DrydockError(`${name}: its file and its state are of different environments; nothing was changed`, {
    details: [
      `the file names ${ours}`,
      ...others,
      "`project`, `subscriptionId` and `cluster.existing` cannot change while an environment is deployed",
    ],
    next: `put them back. To move, deploy an environment of another name and restore into it, or first run \`drydock down ${name}\``,
  });
}

/** A missing tag is only drift, where a state remembers the resource. */
function refuseOtherTags(environment: EnvironmentKey, { states, group, cluster }: Claims): DrydockError | undefined {
  const { project, name } = environment;
  const remembered = Object.values(states).some((state) => state.group);
  const isOthers = ({ tags }: Found): boolean =>
    Object.entries({ project, environment: name }).some(([key, ours]) =>
      key in tags ? tags[key] !== ours : !remembered,
    );
  // Somebody else's cluster has whatever tags they gave it.
  const named = environment.cluster?.existing ? [group] : [group, cluster];
  const others = named.filter((each) => typeof each === "object").filter(isOthers);
  if (others.length === 0) return undefined;
  const describe = (tags: Found["tags"]): string =>
    ["project", "environment"].map((key) => (key in tags ? `${key}=${tags[key]}` : `no ${key}`)).join(", ");
  return new DrydockError(`${name}: what Azure has under its names is not this environment's; nothing was changed`, {
    details: [
      ...others.map(({ id, tags }) => `${id} has the tags ${describe(tags)}`),
      `ours would have ${describe({ project, environment: name })}`,
    ],
    next: "choose another `project` or environment name; or, if it really is yours, give it those tags",
  });
}

/** Why no command may go on: the file, the state and Azure disagree about which environment this is. */
export function refuseOtherOwner(environment: EnvironmentKey, claims: Claims): DrydockError | undefined {
  return refuseOtherState(environment, claims) ?? refuseOtherTags(environment, claims);
}

/** Terraform removes only what its state holds, so a `down` without it would report success and leave all running. */
export function refuseLostState(
  { name }: EnvironmentKey,
  { states, group, installed, databases }: Existing,
  layers: readonly Layer[],
): DrydockError | undefined {
  const isLost = (layer: Layer): boolean => layers.includes(layer) && states[layer]?.resources.length === 0;
  const lost = [
    isLost("infra") &&
      typeof group === "object" &&
      `${stackName(name, "infra")} has no state, but Azure has ${group.id}`,
    isLost("software") &&
      installed &&
      `${stackName(name, "software")} has no state, but its releases are in the cluster`,
  ].filter((line) => line !== false);
  if (lost.length === 0) return undefined;
  const flag = layers.length === 1 ? ` --layer ${layers[0]}` : "";
  return new DrydockError(`${name} is deployed, but its state is not here; nothing was changed`, {
    details: [
      ...lost,
      ...databases.map(({ metadata }) => `database ${metadata.name} is in namespace ${metadata.namespace}`),
    ],
    next: `run this where the state is; or take it back with \`drydock up ${name}${flag}\`, which adopts what exists, and run this again`,
  });
}
