import { isDeepStrictEqual } from "node:util";
import { STORAGE_API, unlessRefused } from "../../../clients/azure/arm";
import { catalogueId } from "../../../inventory/data/catalogue";
import type { Existing } from "../../../inventory/existing/existing";
import { backupContainerId } from "../../../model/names";
import type { Deployment } from "../deployment";

/** Puts on record what the cluster has shown. A caller who may only deploy software cannot, and that stops nothing. */
export async function noteBackups(deployment: Deployment, { backups, noted }: Existing): Promise<void> {
  const { arm, environment } = deployment;
  for (const [database, archives] of backups ?? []) {
    if (isDeepStrictEqual(archives, noted?.get(database))) continue;
    const properties = { publicAccess: "None", metadata: { archives: JSON.stringify(archives) } };
    const id = catalogueId(environment, database);
    if (await unlessRefused(arm.put(id, STORAGE_API, { properties }))) continue;
    deployment.say(undefined, `! the caller may not note the last backup of ${database} in its storage account`);
  }
}

/** The record goes first, so that it never tells of backups that are gone. */
export async function deleteBackups({ arm, environment }: Deployment, database: string): Promise<void> {
  await arm.delete(catalogueId(environment, database), STORAGE_API);
  await arm.delete(backupContainerId(environment, database), STORAGE_API);
}
