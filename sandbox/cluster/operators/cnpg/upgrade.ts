import type { Pod, Resource } from "../../objects";
import type { World } from "../../world";
import { claimsOf, instancesOf, partsOf, type Step } from "./instances";
import { bootstrapJob } from "./objects";
import { CLAIM_STATUS, dataMajorOf, imageInfoOf, JOB_ROLE, majorOf, type Database } from "./types";

const ROLE = "major-upgrade";

function isOfUpgrade({ metadata }: Resource): boolean {
  return metadata.labels?.[JOB_ROLE] === ROLE;
}

/** Every pod stops, and a Job upgrades the primary's volume. The replicas' volumes then go, to be cloned anew. */
export function upgradeStep(world: World, database: Database): Step | undefined {
  const reason = `Upgrading cluster to major version ${majorOf(database)}`;
  const step = { phase: "Upgrading Postgres major version", reason };
  const removing = (parts: Resource[]): Step => ({
    ...step,
    act: () => Promise.all(parts.map((part) => world.remove(part))),
  });
  const jobs = partsOf(world, "Job", database);
  const job = jobs.find(isOfUpgrade);
  const [primary, ...replicas] = claimsOf(world, database);
  // It has finished, or the image has been put back.
  if (!primary || majorOf(database) <= dataMajorOf(database)) return job && removing([job]);

  if (!job) {
    const running = [...instancesOf(world, database), ...jobs];
    if (running.length > 0) return removing(running);
    const empty = primary.metadata.annotations?.[CLAIM_STATUS] !== "ready";
    return { ...step, act: () => world.ensure(bootstrapJob(database, primary.metadata.name, ROLE, undefined, empty)) };
  }
  const finished = partsOf<Pod>(world, "Pod", database).some(
    ({ metadata, status }) => metadata.ownerReferences?.[0]?.uid === job.metadata.uid && status?.phase === "Succeeded",
  );
  if (!finished) return step;
  if (replicas.length > 0) return removing(replicas);
  return { ...step, act: () => world.setStatus(database, { pgDataImageInfo: imageInfoOf(database) }) };
}
