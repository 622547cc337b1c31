import { existsSync, readFileSync } from "node:fs";
import { DrydockError } from "../../errors";
import { isRecord, mapValues, parseJson } from "../../records";

/** A managed resource as the state remembers it. */
export interface StateResource {
  readonly address: string;
  readonly type: string;
  readonly tainted: boolean;
  readonly attributes: Readonly<Record<string, unknown>>;
  /** The attributes that hold something which Terraform marks as sensitive. */
  readonly sensitive?: readonly string[];
}

interface StateFile {
  readonly outputs?: Readonly<Record<string, { readonly value: unknown }>>;
  readonly resources?: readonly {
    readonly module?: string;
    readonly mode: string;
    readonly type: string;
    readonly name: string;
    readonly instances: readonly {
      readonly index_key?: string | number;
      readonly status?: string;
      /** Each is the path to one value. */
      readonly sensitive_attributes?: readonly (readonly { readonly value: unknown }[])[];
      readonly attributes: Readonly<Record<string, unknown>>;
    }[];
  }[];
}

export interface State {
  readonly resources: StateResource[];
  /** What its data sources found when it was last applied. */
  readonly lookups: StateResource[];
  readonly outputs?: Readonly<Record<string, unknown>>;
}

/** @param source Where the text came from, for the error when it is damaged. */
export function parseState(text: string, source: string): State {
  const file = parseFile(text, source);
  return {
    resources: instancesIn(file, "managed"),
    lookups: instancesIn(file, "data"),
    outputs: file.outputs && mapValues(file.outputs, ({ value }) => value),
  };
}

function instancesIn({ resources = [] }: StateFile, wanted: string): StateResource[] {
  return resources
    .filter(({ mode }) => mode === wanted)
    .flatMap(({ module, type, name, instances }) =>
      instances.map(({ index_key: key, status, attributes, sensitive_attributes: paths }) => ({
        address: `${module ? `${module}.` : ""}${type}.${name}${key === undefined ? "" : `[${JSON.stringify(key)}]`}`,
        type,
        tainted: status === "tainted",
        attributes: type === "terraform_data" ? withoutTypes(attributes) : attributes,
        sensitive: paths?.map(([step]) => String(step?.value)),
      })),
    );
}

export function readState(file: string): State {
  return parseState(existsSync(file) ? readFileSync(file, "utf8") : "", file);
}

function parseFile(text: string, source: string): StateFile {
  const file = text.trim() === "" ? {} : parseJson<StateFile>(text);
  if (file) return file;
  throw new DrydockError(`${source} is not valid Terraform state`, {
    next: "put back its last good copy (the .backup file beside it, or the blob's previous version)",
  });
}

/** An attribute that takes any type is stored as `{ value, type }`. */
function withoutTypes(attributes: Readonly<Record<string, unknown>>): Record<string, unknown> {
  return mapValues(attributes, (stored) => (isRecord(stored) && "value" in stored ? stored.value : stored));
}
