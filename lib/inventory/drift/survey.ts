import pLimit from "p-limit";
import type { KubeClient } from "../../clients/kube/client";
import { recheck } from "../../commands/status/recheck";
import type { Verdict } from "../../runtime/health/verdict";
import type { Deployed, DeployedWait } from "../deployed";
import { driftOfRelease, type ObjectDrift } from "./objects";

/** A cluster as it is now, beside what the state says of it. */
export interface Survey {
  readonly drifted: readonly ObjectDrift[];
  /** An error is the reason why there is no verdict. */
  readonly health: readonly (DeployedWait & { readonly verdict: Verdict | Error })[];
  /** Why some releases could not be compared. */
  readonly unchecked: readonly string[];
}

const CONCURRENCY = 8;

/** Throws only when the cluster cannot be asked at all. */
export async function survey(client: KubeClient, { releases, waits }: Deployed): Promise<Survey> {
  await client.get("/api/v1");
  const limit = pLimit(CONCURRENCY);
  const unchecked = new Set<string>();
  const drifting = releases.map((release) =>
    limit(driftOfRelease, client, release).catch((error: Error) => {
      unchecked.add(`${release.address}: ${error.message}`);
      return [];
    }),
  );
  // The waits that come before a release only repeat those of its dependencies.
  const rechecking = waits
    .filter(({ address }) => !address.endsWith("_preflight"))
    .map(async (wait) => {
      const verdict = await limit(recheck, client, wait.task, releases).catch((error: Error) => error);
      return verdict ? [{ ...wait, verdict }] : [];
    });
  const [drifted, health] = await Promise.all([Promise.all(drifting), Promise.all(rechecking)]);
  return { drifted: drifted.flat(), health: health.flat(), unchecked: [...unchecked] };
}
