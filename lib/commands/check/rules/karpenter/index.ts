import * as z from "zod";
import { fieldName, type Path } from "../../../../config/finding";
import { RESERVED_POOLS } from "../../../../model/reserved";
import type { Field } from "../../field";
import type { Subject } from "../../subject";
import { where, type Breach } from "../rule";
import { nodeClassSpec } from "./node-class";
import { nodeClaimSpec, nodePoolSpec } from "./node-pool";
import { map, matching } from "./parts";

export const RESERVED_TAINTS = ["CriticalAddonsOnly", "kubernetes.azure.com/hostedvm"];

const NODE_POOL = "NodePool.karpenter.sh";
const name = matching(
  /^(?=.{1,253}$)[a-z\d]+(-+[a-z\d]+|\.[a-z\d]+)*$/,
  "up to 253 lower-case letters, digits, hyphens and dots",
);
const metadata = map({ name, generateName: z.string() })
  .partial()
  .refine((given) => given.name ?? given.generateName, "has no name");
const kind = (versions: string[], spec: z.ZodType): z.ZodType => map({ apiVersion: z.enum(versions), metadata, spec });

/** What the CRDs of Karpenter's Azure provider 1.14 ask of a new object. */
const SCHEMAS = new Map([
  [NODE_POOL, kind(["karpenter.sh/v1"], nodePoolSpec)],
  ["NodeClaim.karpenter.sh", kind(["karpenter.sh/v1"], nodeClaimSpec)],
  [
    "AKSNodeClass.karpenter.azure.com",
    kind(["karpenter.azure.com/v1beta1", "karpenter.azure.com/v1alpha2"], nodeClassSpec.optional()),
  ],
]);

const TYPES: Readonly<Record<string, string>> = {
  ...{ object: "a map", record: "a map", array: "a list", boolean: "true or false" },
  ...{ string: "text; a number needs quotes", int: "a whole number", number: "a whole number" },
};

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is required";
  if (issue.code === "invalid_type") return `is not ${TYPES[issue.expected]}`;
  if (issue.code === "invalid_value") return `is not one of ${issue.values.join(", ")}`;
  if (issue.code === "invalid_key") return issue.issues[0]?.message;
  if (issue.code === "too_big") return `is longer than ${issue.maximum}`;
  return issue.code === "too_small" ? `is less than ${issue.minimum}` : undefined;
}

/** The API server drops a key with no value before it validates. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (typeof value !== "object" || value === null) return value;
  const kept = Object.entries(value).filter(([, held]) => held !== null);
  return Object.fromEntries(kept.map(([key, held]) => [key, withoutNulls(held)]));
}

function reservedByAks(pool: Field): Breach[] {
  const taints = pool.get("spec", "template", "spec", "taints").items.map((taint) => taint.get("key"));
  return [
    ...where(
      [pool.get("metadata", "name")],
      ({ text }) => RESERVED_POOLS.includes(text) && `AKS has its own pool called ${text}`,
    ),
    ...where(taints, ({ text }) => RESERVED_TAINTS.includes(text) && `AKS reserves the taint ${text}`),
  ];
}

export function karpenterBreaches({ kind, object }: Subject): Breach[] {
  const bare = (name: string): string => name.replace(/\W/g, "").toLowerCase();
  const meant = [...SCHEMAS.keys()].find((known) => bare(known) === bare(kind));
  if (meant && meant !== kind) return [[object.get("kind"), `kind is not spelt as in ${meant}`]];
  const issues = SCHEMAS.get(kind)?.safeParse(withoutNulls(object.value), { error: explain }).error?.issues ?? [];
  const refused = issues.map(({ path, message }): Breach => {
    const at = (path as Path).reduce<Field>((field, step) => field.get(step), object);
    return [at, `${fieldName(path as Path)} ${message}`];
  });
  return [...refused, ...(kind === NODE_POOL ? reservedByAks(object) : [])];
}
