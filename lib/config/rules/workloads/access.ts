import { unlistedRegistry } from "../../../model/image";
import { runsImage, type Workload } from "../../../model/workloads";
import type { Path } from "../../finding";
import type { Context } from "../context";

/** The image that an entry names, unless it brings credentials for it. */
function imageOf(workload: Workload): string | undefined {
  if (workload.kind === "database") return workload.settings.image;
  return runsImage(workload) && !workload.settings.imagePullSecrets?.length ? workload.settings.image : undefined;
}

export function cannotPull(registry: string): [message: string, fix: string] {
  return [
    `nothing in this file lets the cluster pull from the registry ${registry}`,
    `add its id to \`registries\`: az acr show --name ${registry} --query id; or waive this if it is granted elsewhere`,
  ];
}

/** Only a warning: a grant may come from TypeScript or from above the registry, and a registry may be open to all. */
export function checkPulls({ environment: { registries = [] }, model, report }: Context): void {
  if (registries.includes("")) return;
  for (const workload of model.workloads) {
    const registry = unlistedRegistry(imageOf(workload) ?? "", registries);
    if (registry) report("registry-access", [...workload.path, "image"], ...cannotPull(registry), ["registries"]);
  }
}

export function checkIdentities({ model, report, cite }: Context): void {
  const accounts = new Map<string, Path>();
  for (const app of model.apps) {
    const { identity } = app.settings;
    if (!identity) continue;
    const at = [...app.path, "identity"];
    if (runsImage(app) && identity.serviceAccount !== undefined) {
      report("no-effect", [...at, "serviceAccount"], "an image's service account has the app's name", "remove it");
    }
    const account = `${app.namespace}/${identity.serviceAccount ?? app.name}`;
    const other = accounts.get(account);
    if (!other) accounts.set(account, at);
    else
      report("conflict", at, `the service account ${account} is already that of ${cite(other)}`, "give each its own");
    identity.roles?.forEach(({ role }, index) => {
      if (!/^[\da-f]{8}-[-\da-f]{27}$|^\//i.test(role)) return;
      const fix = "write its name: az role definition list --name ID --query [].roleName";
      report("invalid-value", [...at, "roles", index, "role"], "this is a role's id, not its name", fix);
    });
  }
}
