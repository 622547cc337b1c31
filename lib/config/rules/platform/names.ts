import { azureNames } from "../../../model/names";
import { type Path, quote } from "../../finding";
import type { Context } from "../context";

const SERVICE_SUBNETS = /\/subnets\/((Gateway|AzureFirewall|AzureFirewallManagement|AzureBastion|RouteServer)Subnet)$/i;

/** Ids of the user's own resources that can name nothing, or nothing that a cluster may use. */
export function checkResourceIds({ settings: { cluster, network }, report }: Context): void {
  const ids: [Path, string | undefined][] = [
    [["cluster", "privateDnsZoneId"], cluster.privateDnsZoneId],
    ...Object.entries(network.vnet ?? {}).map(([key, id]): [Path, string] => [["network", "vnet", key], id]),
  ];
  for (const [path, id = ""] of ids) {
    const [stray] = /[\s!-'*+,:-@[-^`{-~]/.exec(id) ?? [];
    const [, subnet] = SERVICE_SUBNETS.exec(id) ?? [];
    if (stray) {
      report("invalid-value", path, `no name in this id can hold ${quote(stray)}`, "copy the id from `az ... show`");
    } else if (subnet) {
      report("azure-doubt", path, `Azure keeps a subnet called ${subnet} for that service`, "use another subnet");
    }
  }
}

/** Azure refuses its trademarks in the name of anything that has a public address. */
export function checkReservedWords({ settings: { state, grafana }, model, report }: Context): void {
  const { names, backedUp } = model;
  const doubt = (path: Path, fix: string, ...candidates: (string | false | undefined)[]): void => {
    const name = candidates.find((each) => each && /microsoft|windows/.test(each));
    if (name) report("azure-doubt", path, `Azure is likely to refuse the name ${name}, which holds a trademark`, fix);
  };
  const fix = "leave microsoft and windows out of the project's and the environment's name";
  doubt(["project"], fix, backedUp.length > 0 && names.backupAccount, grafana && names.grafana);
  doubt(["state", "storageAccount"], "choose another name", state?.storageAccount);
}

export function checkStateGroup({ environment, report }: Context): void {
  const { state, subscriptionId } = environment;
  const { resourceGroup, nodeResourceGroup } = azureNames(environment);
  if (state?.subscriptionId !== subscriptionId) return;
  if (![resourceGroup, nodeResourceGroup].includes(state.resourceGroup.toLowerCase())) return;
  const message = `infra has to create ${state.resourceGroup} itself, and \`down\` would delete the state with it`;
  report("azure-doubt", ["state", "resourceGroup"], message, "keep the state in a group of its own");
}

/** The ids look alike, and one is easily pasted in the place of another. */
export function checkMixedUpIds({ settings: { subscriptionId, tenantId, access }, report, cite }: Context): void {
  if (tenantId && tenantId === subscriptionId) {
    const fix = "copy each from `az account show`";
    report("azure-doubt", ["tenantId"], `this is also ${cite(["subscriptionId"])}`, fix);
  }
  for (const [role, principals] of Object.entries(access)) {
    for (const [index, { id }] of principals.entries()) {
      const twin = Object.entries({ subscriptionId, tenantId }).find(([, other]) => id && other === id)?.[0];
      const fix = "use the object id of the user, group or service principal";
      if (twin) report("azure-doubt", ["access", role, index, "id"], `this is also ${cite([twin])}`, fix);
    }
  }
}
