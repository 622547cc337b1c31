import { AWAITS_INFRA } from "./advice";

// Terraform and its providers give their errors only as text. It is read here, so that commands get fields.

export interface Lock {
  readonly id?: string;
  /** `user@host` */
  readonly who?: string;
  readonly operation?: string;
  readonly since: Date;
}

/** A change that the API server refused. */
interface RefusedChange {
  readonly text: string;
  readonly kind: string;
  readonly name: string;
  /** The field, if the cause is that it cannot change. */
  readonly immutableField?: string;
}

export interface Diagnosis {
  /** The state is locked. */
  readonly lock?: Lock;
  /** The id by which to import the object that a create ran into. */
  readonly existingId?: string;
  /** An unfinished revision is in a Helm release's way. */
  readonly helmStuck: boolean;
  /** A layer looked for something that infra has yet to make. */
  readonly awaitsInfra: boolean;
  /** The caller may not read the remote state. */
  readonly stateClosed: boolean;
  /** Azure lacks a resource that the request names. */
  readonly notFound: boolean;
  readonly refused: readonly RefusedChange[];
}

const LOCKED = /^Error (acquiring the state lock|locking state)|state blob is already locked/m;
const EXISTING = [
  /resource with the ID "([^"]+)" already exists - to be managed via Terraform/,
  /storageclasses\.storage\.k8s\.io "([^"]+)" already exists/,
];
/** The API server's refusal of one object. Helm joins several with `&&`. */
const INVALID = /(\w+)(?:\.[\w.]+)? "([^"]+)" is invalid: \[?([\w.[\]]+): (.*)/s;
const IMMUTABLE = /is immutable|may not change|cannot change roleRef|updates to .* are forbidden/s;

/** Reads the `Lock Info` block of Terraform's error. Any field may be missing. */
function parseLock(message: string): Lock {
  const field = (name: string): string | undefined =>
    new RegExp(`^\\s*${name}: +(\\S.*)$`, "m").exec(message)?.[1]?.trim();
  const [day, time] = field("Created")?.split(" ") ?? [];
  return {
    id: field("ID"),
    who: field("Who"),
    operation: field("Operation")?.replace("OperationType", "").toLowerCase(),
    since: new Date(`${day}T${time}Z`),
  };
}

function parseRefusal(text: string): RefusedChange {
  const [, kind = "", name = "", field, why = ""] = INVALID.exec(text) ?? [];
  return { text, kind, name, immutableField: IMMUTABLE.test(why) ? field : undefined };
}

export function diagnose(message: string): Diagnosis {
  return {
    lock: LOCKED.test(message) ? parseLock(message) : undefined,
    existingId: EXISTING.map((pattern) => pattern.exec(message)?.[1]).find(Boolean),
    helmStuck: /another operation \(install\/upgrade\/rollback\) is in progress|has no deployed releases/.test(message),
    awaitsInfra: AWAITS_INFRA.test(message),
    stateClosed: /Authorization(PermissionMismatch|Failure)/.test(message),
    notFound: /\bResource(Group)?NotFound/.test(message),
    refused: message.split(/ && (?=cannot patch )/).map(parseRefusal),
  };
}
