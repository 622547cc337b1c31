import type { ITerraformDependable } from "cdktf";
import type { Adjustments } from "../../lib/model/adjust";
import type { Patch } from "../../lib/model/patch";
import { unique } from "../../lib/records";
import type { NapPool } from "./nap-pool";
import type { Postgres } from "./postgres";
import type { ReleaseProps } from "./release";

/** What can be changed in objects that somebody else wrote: those of a chart, or of plain manifests. */
export interface AdjustedProps extends ReleaseProps {
  /** Applied in order. One that matches nothing is an error. @default none */
  readonly patch?: readonly Patch[];
  /** Puts every pod there, and keeps its own tolerations. @default wherever its objects say */
  readonly pool?: NapPool;
  /** The managed identity that a service account among its objects signs in as. @default none */
  readonly identity?: {
    readonly clientId: string;
    /** @default `name` */
    readonly serviceAccount?: string;
  };
  /** Waited for. The app must be among its `clients`. @default none */
  readonly database?: Postgres;
  /** One of that one's `databases`. @default app */
  readonly databaseName?: string;
}

export function adjustmentsOf({ name, patch, pool, identity, database }: AdjustedProps): Adjustments {
  return {
    patch: patch?.length ? patch : undefined,
    placement: pool?.placement,
    identity: identity && { clientId: identity.clientId, serviceAccount: identity.serviceAccount ?? name },
    instance: database && name,
  };
}

export function dependenciesOf(props: AdjustedProps): ITerraformDependable[] {
  const { namespace, pool, database, databaseName, dependsOn = [] } = props;
  const credentials = database ? [database.healthy, database.credentials(namespace, databaseName).ready] : [];
  return unique([...dependsOn, ...(pool ? [pool.ready] : []), ...credentials]);
}
