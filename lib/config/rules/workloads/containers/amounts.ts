import type { ImageWorkload } from "../../../../model/workloads";
import { quantity } from "../../../../quantity";
import type { Context } from "../../context";

/** The runtime's own process runs within the container's limit. */
const LEAST_MEMORY = "4Mi";

export function checkAmounts({ path, namespace, settings }: ImageWorkload, { environment, report }: Context): void {
  const { replicas, autoscale, limits } = settings;
  for (const key of (["cpu", "memory"] as const).filter((key) => quantity(settings[key]) > quantity(limits?.[key]))) {
    const message = `the limit ${limits?.[key]} is below the request ${settings[key]}`;
    report("conflict", [...path, key, "limit"], message, "raise the limit, or lower the request", [
      ...path,
      key,
      "request",
    ]);
  }
  if (autoscale?.max && replicas && replicas > autoscale.max) {
    const message = `${autoscale.max} is below the min, ${replicas}`;
    report("conflict", [...path, "replicas", "max"], message, "raise max, or lower min");
  }
  // Elsewhere AKS raises it.
  const isExcluded = environment.safeguards.excludedNamespaces.includes(namespace);
  const memory = limits?.memory ?? settings.memory;
  if (isExcluded && replicas !== 0 && quantity(memory) < quantity(LEAST_MEMORY)) {
    report("invalid-value", [...path, "memory"], `no container starts in ${memory}`, "give it more, such as 128Mi");
  }
}
