import { Token } from "cdktf";
import { UserError } from "../../lib/errors";
import { privateZoneRefusal, type Refusal, sizeRefusal, zonesRefusal } from "../../lib/model/automatic";
import type { ClusterSpec } from "./cluster-body";

/** A value that only Terraform will know is left to Azure. */
function known(text: string | undefined): text is string {
  return Boolean(text) && !Token.isUnresolved(text) && !text?.includes("${");
}

/** Refuses at synth the props that AKS is certain to refuse. */
export function checkClusterSpec(spec: ClusterSpec, location: string | undefined): void {
  const { name, nodeResourceGroup, istioRevisions = [], systemPool, maintenance, apiServer = {} } = spec;
  const { vmSize, zones } = typeof systemPool === "object" ? systemPool : {};
  const { privateDnsZoneId: zoneId } = apiServer;
  const hours = maintenance && !Token.isUnresolved(maintenance.hours) ? maintenance.hours : 4;
  const refusals: Record<string, Refusal | false | undefined> = {
    name: known(name) &&
      !/^[a-z\d]([-\w]{0,61}[a-z\d])?$/i.test(name) && {
        message: `${name} is not a cluster's name`,
        fix: "use up to 63 letters, digits, - and _, with a letter or digit at each end",
      },
    nodeResourceGroup: known(nodeResourceGroup) &&
      nodeResourceGroup.length > 80 && { message: "it is longer than AKS's 80 characters", fix: "shorten it" },
    istioRevisions: istioRevisions.length > 2 && { message: "AKS runs at most two at once", fix: "list one or two" },
    "systemPool.vmSize": known(vmSize) && sizeRefusal(vmSize),
    "systemPool.zones": zones && !Token.isUnresolved(zones) && zonesRefusal(zones),
    "maintenance.hours": (hours < 4 || hours > 24) && { message: `AKS does not take ${hours}`, fix: "use 4 to 24" },
    "apiServer.privateDnsZoneId":
      apiServer.private &&
      known(zoneId) &&
      zoneId.startsWith("/") &&
      known(location) &&
      privateZoneRefusal(zoneId, location),
  };
  const problems = Object.entries(refusals).flatMap(([prop, refusal]) =>
    refusal ? { details: [`${prop}: ${refusal.message}`], next: refusal.fix } : [],
  );
  if (problems.length > 0) throw new UserError(`AKS would refuse the cluster ${name}`, problems);
}
