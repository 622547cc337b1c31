import type { Environment } from "../model/environment";
import type { Finding } from "./finding";

export type Waiver = Environment["waivers"][number];

/** `apps.api.values.tag` lies within `apps.api`, and everything within no scope at all. */
export function liesWithin(target: string, scope: string | undefined): boolean {
  return scope === undefined || (target.startsWith(scope) && /^([.[]|$)/.test(target.slice(scope.length)));
}

export function covers({ rule, target }: Waiver, finding: Finding): boolean {
  return rule === finding.rule && liesWithin(finding.target, target);
}
