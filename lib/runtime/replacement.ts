import { unique } from "../records";
import { ALLOW_DROP_VARIABLE } from "./contract";

/** The databases and apps whose data may be left behind while new data is started. */
export function allowedToDrop(): string[] {
  return process.env[ALLOW_DROP_VARIABLE]?.split(",") ?? [];
}

export function deleteFlags(names: readonly string[]): string {
  return unique(names)
    .map((name) => `--delete-data ${name}`)
    .join(" ");
}

/** What to do when the data of these would be replaced by nothing. */
export function waysOut(names: readonly string[]): string {
  return `put it back as it was; or delete it with \`drydock up ENV ${deleteFlags(names)}\`; or leave it in the cluster with ${ALLOW_DROP_VARIABLE}=${unique(names).join()}`;
}
