import { type ArmClient, ArmError } from "../../clients/azure/arm";
import * as region from "../../clients/azure/region";
import { DrydockError } from "../../errors";
import { sizeRefusal, systemPoolOf } from "../../model/automatic";
import type { Environment } from "../../model/environment";
import type { Layer } from "../../model/layers";
import { clusterId } from "../../model/names";
import { type Check, fail, failureOf, ok, type Result, warn } from "./check";
import { judgeQuota } from "./quota";

interface FoundCluster {
  readonly properties?: { readonly provisioningState?: string; readonly currentKubernetesVersion?: string };
}

const ASK_AGAIN = "check `location`; a new subscription answers only once infra has registered its resource providers";
const HOSTED = "set `cluster.systemPool: hosted`";

const minorOf = (version: string): string => version.split(".", 2).join(".");
const inOrder = (versions: Iterable<string>): string[] =>
  [...versions].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));

/** That Azure will not answer says nothing about whether a deployment would work, so it is only a warning. */
function unanswered(error: unknown): Result {
  if (!(error instanceof DrydockError)) throw error;
  const denied = error instanceof ArmError && error.status === 403;
  const otherwise = denied ? "ask for Reader on the subscription, to have this checked" : ASK_AGAIN;
  const { found, fix } = failureOf(error, otherwise);
  return { status: "warn", found: `not checked: ${found}`, fix };
}

/**
 * Whether the region has what the file asks for. Only what is certain to stop a new cluster, or these layers on it,
 * is a failure; so nothing is one for a cluster that exists.
 */
export function checkRegion(
  environment: Environment,
  layers: readonly Layer[],
  arm: ArmClient,
  { onlyIfNew = false } = {},
): Promise<Check[]> {
  return arm.get<FoundCluster>(clusterId(environment), region.AKS_API).then(
    (cluster) => {
      // Somebody else's is never new: that it is missing is another check's to say.
      const isMoot = cluster ? onlyIfNew : environment.cluster.existing;
      return isMoot ? [] : askRegion(environment, layers, arm, cluster);
    },
    (error: unknown) => [{ name: "quota, sizes and versions", ...unanswered(error) }],
  );
}

function askRegion(
  environment: Environment,
  layers: readonly Layer[],
  arm: ArmClient,
  cluster?: FoundCluster,
): Promise<Check[]> {
  const { provisioningState, currentKubernetesVersion: running } = cluster?.properties ?? {};
  const pinned = environment.cluster.kubernetesVersion;
  // The file's version is only a floor.
  const version = running && inOrder([running, pinned])[1] === running ? minorOf(running) : pinned;
  const inUse = cluster !== undefined && provisioningState !== "Failed";
  const sizes = region.vmSizes(arm, environment);
  const quota = Promise.all([region.freeQuota(arm, environment), sizes]);
  const pending: Record<string, Promise<Result | undefined>> = {
    quota: quota.then(([free, found]) => found && judgeQuota(environment, layers, free, found, inUse)),
    ...(!environment.cluster.existing && {
      "system pool": sizes.then((found) => found && judgeSystemPool(environment, found)),
      "Kubernetes version": region
        .kubernetesVersions(arm, environment)
        .then((found) => judgeVersion(environment, version, found)),
      "Istio revisions": region
        .istioRevisions(arm, environment)
        .then((found) => judgeRevisions(environment, version, found, cluster === undefined)),
    }),
  };
  const silent = warn(`not checked: Azure lists nothing for ${environment.location}`, ASK_AGAIN);
  return Promise.all(
    Object.entries(pending).map(async ([name, answer]): Promise<Check> => {
      const result = (await answer.catch(unanswered)) ?? silent;
      return { name, ...result, status: cluster && result.status === "fail" ? "warn" : result.status };
    }),
  );
}

function judgeSystemPool({ cluster, location }: Environment, sizes: readonly region.VmSize[]): Result {
  const pool = systemPoolOf(cluster.systemPool);
  if (!pool) return ok("hosted by AKS");
  const { vmSize, zones } = pool;
  const size = sizes.find(({ name }) => name.toLowerCase() === vmSize.toLowerCase());
  const others = sizes
    .filter((each) => each.vcpus === 4 && each.zones.length >= 3 && each.ephemeralDisk && !each.arm)
    .map(({ name }) => name)
    .filter((name) => /^Standard_D/.test(name) && !sizeRefusal(name));
  const fix = others.length > 0 ? `${HOSTED}, or a \`vmSize\` such as ${others.slice(-3).join(", ")}` : HOSTED;
  if (!size) return fail(`${location} does not offer ${vmSize} to this subscription`, fix);
  const missing = zones.filter((zone) => !size.zones.includes(zone));
  if (missing.length > 0) return fail(`${location} does not offer ${vmSize} in zone ${missing.join(" or ")}`, fix);
  if (!size.ephemeralDisk) return fail(`${vmSize} cannot hold the ephemeral OS disk that Automatic needs`, fix);
  if (zones.length < 3)
    return fail("AKS asks for three zones in a new cluster's system pool", `remove \`zones\`, or ${HOSTED}`);
  return ok(`${vmSize} is offered in zones ${zones.join(", ")}`);
}

function judgeVersion({ location }: Environment, version: string, offered: Map<string, string[]>): Result | undefined {
  if (offered.size === 0) return undefined;
  const minor = minorOf(version);
  const patches = offered.get(minor);
  const found = `${location} does not offer ${version}`;
  if (!patches) return fail(found, `set \`cluster.kubernetesVersion\` to one of ${inOrder(offered.keys()).join(", ")}`);
  if (version === minor || patches.includes(version)) return ok(`${version} is offered`);
  // AKS still creates some patch versions that it has stopped listing.
  const tooNew = patches.length > 0 && inOrder([...patches, version]).at(-1) === version;
  return (tooNew ? fail : warn)(found, `set \`cluster.kubernetesVersion\` to "${minor}", which takes the newest patch`);
}

function judgeRevisions(
  { cluster: { istioRevisions: wanted }, location }: Environment,
  version: string,
  offered: Map<string, string[]>,
  isNew: boolean,
): Result | undefined {
  if (offered.size === 0) return undefined;
  const minor = minorOf(version);
  const fitting = [...offered]
    .filter(([, versions]) => versions.length === 0 || versions.map(minorOf).includes(minor))
    .map(([revision]) => revision);
  const missing = wanted.filter((revision) => !fitting.includes(revision));
  if (missing.length > 0) {
    const fix =
      fitting.length > 0
        ? `set \`cluster.istioRevisions\` to one of ${inOrder(fitting).join(", ")}`
        : "set another `cluster.kubernetesVersion`";
    return fail(`${location} does not offer ${missing.join(" or ")} on Kubernetes ${minor}`, fix);
  }
  return isNew && wanted.length > 1
    ? warn("two revisions are for an upgrade, and AKS may refuse them in a new cluster", "list only the newer one")
    : ok(`${wanted.join(" and ")} on Kubernetes ${minor}`);
}
