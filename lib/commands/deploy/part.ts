import type { ServerTarget } from "../../clients/kube/contract";
import type { Stack, StackJson } from "../../clients/terraform/stack";
import type { Existing } from "../../inventory/existing/existing";
import { Inventory } from "../../inventory/inventory";
import { checksServiceOf, isOneOf } from "./apps";
import { endpointOf } from "./cluster";
import type { Deployment } from "./deployment";

// The copy of the software stack that `up --app` plans. Terraform would validate every block of the whole one, and
// start each block's provider, though it plans few.

const CLUSTER = "data.azurerm_kubernetes_cluster.cluster";

/** The stack with only those resources and lookups that pass the test. */
function only(config: StackJson, isKept: (address: string) => boolean): StackJson {
  const filter = (section: StackJson["data"] = {}, prefix = ""): StackJson["data"] => {
    const types = Object.entries(section).flatMap(([type, named]) => {
      const blocks = Object.entries(named).filter(([name]) => isKept(`${prefix}${type}.${name}`));
      return blocks.length > 0 ? [[type, Object.fromEntries(blocks)] as const] : [];
    });
    return types.length > 0 ? Object.fromEntries(types) : undefined;
  };
  return { ...config, resource: filter(config.resource), data: filter(config.data, "data.") };
}

/** What these apps come after, and whatever a provider, a local, an output or a module reads. */
export function neededBy(apps: readonly string[], config: StackJson, inventory: Inventory): StackJson {
  const elsewhere = JSON.stringify(only(config, () => false));
  const isRoot = (address: string): boolean =>
    isOneOf(apps, inventory.entry(address)) ||
    checksServiceOf(apps, inventory.settings(address)) ||
    elsewhere.includes(address);
  const roots = Object.keys(inventory.written).filter(isRoot);
  const kept = new Set([...roots, ...inventory.upstreamOf(roots)]);
  return only(config, (address) => kept.has(address));
}

/** The stack with the three things that it reads of the cluster in place of that lookup, unless it reads any more. */
export function withKnownCluster(config: StackJson, known: Omit<ServerTarget, "exec"> & { issuer: string }): StackJson {
  const read = { cluster_host: known.server, cluster_cluster_ca_certificate: known.certificateAuthorityData };
  const rest = { ...only(config, (address) => address !== CLUSTER), locals: { ...config.locals, ...read } };
  const text = JSON.stringify(rest, (_key, value: unknown) =>
    value === `\${${CLUSTER}.oidc_issuer_url}` ? known.issuer : value,
  );
  return text.includes(CLUSTER) ? config : JSON.parse(text);
}

/** Azure has just been asked about the cluster, so azurerm need not start, sign in and ask again. */
export async function partFor(deployment: Deployment, apps: readonly string[], { cluster }: Existing): Promise<Stack> {
  const { software } = deployment.stacks;
  const part = neededBy(apps, software.config, Inventory.of(software));
  const { issuer, istioRevisions: running = [] } = cluster === "closed" ? {} : (cluster ?? {});
  // Where anything is amiss the lookup stays, since its conditions say what.
  const hasMesh = deployment.environment.cluster.istioRevisions.every((each) => running.includes(each));
  const endpoint = issuer && hasMesh && (await endpointOf(deployment).catch(() => undefined));
  return software.withOnly(endpoint ? withKnownCluster(part, { ...endpoint, issuer }) : part);
}
