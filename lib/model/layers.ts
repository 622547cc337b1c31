/** In deploy order. */
export const LAYERS = ["infra", "infra-access", "software"] as const;
export type Layer = (typeof LAYERS)[number];

export function stackName(environment: string, layer: Layer): string {
  return `${environment}-${layer}`;
}
