import type { ServerTarget } from "../../clients/kube/contract";
import type { StackJson } from "../../clients/terraform/stack";
import type { Existing } from "../../inventory/existing/existing";
import { blocksOf, withBlocks } from "../../inventory/stack-json";
import { IDENTITY_API, IDENTITY_TYPE, nameOf, resourceId } from "../../model/ids";
import { groupId } from "../../model/names";
import { endpointOf } from "./cluster";
import type { Deployment } from "./deployment";

// The software layer needs azurerm only to look up the cluster and some identities. Terraform starts that large
// provider three times for a plan and twice for an apply. So `up` asks Azure itself, and puts the answers in their place.

const CLUSTER = "data.azurerm_kubernetes_cluster.cluster";
const IDENTITY = "azurerm_user_assigned_identity";

export interface Answers extends Omit<ServerTarget, "exec"> {
  readonly issuer: string;
  readonly resourceGroup: string;
  /** Of the identities in that group, by name. */
  readonly clientIds: ReadonlyMap<string, string>;
}

/** Each answer, by the lookup that would give it and the attribute that holds it. */
function byLookup(config: StackJson, answers: Answers): [lookup: string, attribute: string, value: string][] {
  const identities = blocksOf(config).filter(({ mode, type }) => mode === "data" && type === IDENTITY);
  return [
    [CLUSTER, "oidc_issuer_url", answers.issuer],
    ...identities.flatMap(({ address, body }): [string, string, string][] => {
      const clientId = answers.clientIds.get(String(body.name));
      const isPlain = Object.keys(body).every((key) => ["//", "name", "resource_group_name"].includes(key));
      return clientId && isPlain && body.resource_group_name === answers.resourceGroup
        ? [[address, "client_id", clientId]]
        : [];
    }),
  ];
}

/** The stack with the cluster's address in the two locals that would read it from the lookup. */
export function withAddress(
  config: StackJson,
  { server, certificateAuthorityData }: Omit<ServerTarget, "exec">,
): StackJson {
  const known = { cluster_host: server, cluster_cluster_ca_certificate: certificateAuthorityData };
  return { ...config, locals: { ...config.locals, ...known } };
}

/** The stack with the answers in place of its lookups and of azurerm. Nothing, if it would still need that provider. */
export function withAnswers(config: StackJson, answers: Answers): StackJson | undefined {
  const answered = byLookup(config, answers);
  const { provider, terraform } = config;
  let text = JSON.stringify({
    ...withBlocks(withAddress(config, answers), (address) => !answered.some(([lookup]) => lookup === address)),
    provider: { ...provider, azurerm: undefined },
    terraform: { ...terraform, required_providers: { ...terraform?.required_providers, azurerm: undefined } },
  });
  for (const [lookup, attribute, value] of answered) text = text.replaceAll(`\${${lookup}.${attribute}}`, value);
  // A resource, a lookup or a function of the provider's. A module may have any of them.
  return /azurerm[_:]/.test(text) || config.module ? undefined : JSON.parse(text);
}

/** Nothing if anything is amiss: the lookups then stay, since their conditions say what. */
export async function askAzure(deployment: Deployment, { cluster, states }: Existing): Promise<Answers | undefined> {
  const { arm, environment, stacks } = deployment;
  const { issuer, istioRevisions: running = [] } = cluster === "closed" ? {} : (cluster ?? {});
  // Somebody else's cluster has been checked for all that the file needs of it.
  const hasMesh =
    environment.cluster.existing ?? environment.cluster.istioRevisions.every((each) => running.includes(each));
  // Only azurerm can delete a resource that the project has just taken out of the stack.
  const needsProvider = states.software?.resources.some(({ type }) => type.startsWith("azurerm_")) ?? true;
  if (!issuer || !hasMesh || needsProvider) return undefined;
  const group = groupId(environment);
  const [endpoint, identities = []] = await Promise.all([
    endpointOf(deployment),
    stacks.software.config.data?.[IDENTITY] && arm.list(resourceId(group, IDENTITY_TYPE), IDENTITY_API),
  ]).catch(() => []);
  const clientIds = new Map(identities.map(({ id, properties }) => [nameOf(id), String(properties?.clientId)]));
  return endpoint && { ...endpoint, issuer, resourceGroup: nameOf(group), clientIds };
}
