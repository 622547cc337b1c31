import type { KubeObject } from "../clients/kube/contract";
import { isOwnChart } from "../own-chart";

type Body = Record<string, unknown>;
type ByTypeAndName = Record<string, Record<string, Body>>;

/** The parts of a synthesized `cdk.tf.json` that drydock reads. */
export interface StackJson {
  readonly resource?: ByTypeAndName;
  readonly data?: ByTypeAndName;
  readonly locals?: Body;
  readonly terraform?: { readonly backend?: Record<string, Body> };
}

export interface Block {
  readonly mode: "resource" | "data";
  readonly type: string;
  readonly address: string;
  readonly body: Body;
}

export function blocksOf(stack: StackJson): Block[] {
  return (["resource", "data"] as const).flatMap((mode) =>
    Object.entries(stack[mode] ?? {}).flatMap(([type, named]) =>
      Object.entries(named).map(([name, body]) => ({
        mode,
        type,
        address: `${mode === "data" ? "data." : ""}${type}.${name}`,
        body,
      })),
    ),
  );
}

const PRIVILEGED_TYPE =
  /^azurerm_(role_|pim_|management_lock$|marketplace_role_|.*_deployment_safeguard$|(.*_)?policy_(assignment|exemption|definition|set_definition)$)/;
const PRIVILEGED_ARM_TYPE =
  /type\\*"\s*[:=]\s*\\*"[^"]*(Microsoft\.Authorization\/|\/providers\/(roleAssignments|locks)|\/deploymentSafeguards)/i;

/** Whether a block grants a role, or sets or lifts a policy: directly, or inside a template. */
export function isPrivileged({ mode, type, body }: Block): boolean {
  if (mode === "data") return false;
  if (type.startsWith("azapi_")) return PRIVILEGED_ARM_TYPE.test(JSON.stringify({ type: body.type }));
  return PRIVILEGED_TYPE.test(type) || PRIVILEGED_ARM_TYPE.test(String(body.template_content ?? ""));
}

/** The Kubernetes objects in a release of our own chart. */
export function objectsOf({ type, body }: Block): KubeObject[] {
  if (type !== "helm_release" || !isOwnChart(body.chart)) return [];
  return JSON.parse((body.values as string[])[0] ?? "{}").objects ?? [];
}
