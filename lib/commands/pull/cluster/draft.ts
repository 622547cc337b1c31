import { Document, isMap, isScalar, isSeq, visit } from "yaml";
import type { Caller } from "../../../clients/azure/arm";
import { findingLines } from "../../../config/finding";
import { type EnvironmentFile, readEnvironment } from "../../../config/read";
import { guid, problemWith } from "../../../config/schema/values";
import { DrydockError } from "../../../errors";
import type { Environment, Principal } from "../../../model/environment";
import { sortedEntries, unlessEmpty } from "../../../records";
import { schemaPath } from "../../new-environment";
import { withoutSecrets } from "../live/secrets";
import { minorVersion } from "../live/stable";
import { type FoundCluster, propertyOf } from "./found";

const CLUSTER_ADMIN = "Azure Kubernetes Service RBAC Cluster Admin";
const PRINCIPAL_TYPES = ["User", "Group", "ServicePrincipal"];
/** Tags that Azure's own services set. */
const MANAGED_TAG = /^(aks-managed-|hidden-)/i;

/** What the file takes from the cluster, and can do without. */
interface Choices {
  readonly project: string;
  readonly owner: string;
  readonly tags: Readonly<Record<string, string>>;
  readonly excludedNamespaces: readonly string[];
}

export interface Draft {
  readonly file: string;
  readonly text: string;
  readonly environment: Environment;
}

export interface Destination {
  readonly name: string;
  readonly projectDirectory: string;
  /** That of the folder's other environments. */
  readonly project?: string;
}

/** Those who administer the whole cluster already, so that the file gives nobody a new right in it. */
export function adminsOf({ cluster, assignments }: FoundCluster): Principal[] {
  const granted = assignments.flatMap(({ roleName, properties = {} }) => {
    const { scope, condition, principalId: id, principalType: type } = properties;
    const isWhole = String(scope).toLowerCase() === cluster.id.toLowerCase() && !condition;
    return roleName === CLUSTER_ADMIN && isWhole && PRINCIPAL_TYPES.includes(String(type)) ? { id, type } : [];
  });
  const groups = propertyOf<string[]>(cluster, "aadProfile.adminGroupObjectIDs") ?? [];
  const all = [...granted, ...groups.map((id) => ({ id, type: "Group" }))] as Principal[];
  return sortedEntries(Object.fromEntries(all.map((each) => [each.id.toLowerCase(), each]))).map(([, each]) => each);
}

/** An application's token has its id where a user's has a name. */
function userName({ name }: Caller): string | undefined {
  return problemWith(guid, name)[0] ? name : undefined;
}

function settingsOf(found: FoundCluster, { project, owner, tags, excludedNamespaces }: Choices): object {
  const { subscriptionId, tenantId, resourceGroup, cluster, caller } = found;
  const self = { id: caller.objectId, type: userName(caller) ? "User" : "ServicePrincipal" };
  const revisions = propertyOf<string[]>(cluster, "serviceMeshProfile.istio.revisions");
  const hasMesh = propertyOf(cluster, "serviceMeshProfile.mode") === "Istio";
  return {
    project,
    location: cluster.location,
    owner,
    subscriptionId,
    tenantId,
    access: { clusterAdmins: unlessEmpty(adminsOf(found)) ?? [self] },
    tags: unlessEmpty(tags),
    cluster: {
      existing: { name: cluster.name, resourceGroup },
      kubernetesVersion: minorVersion(
        propertyOf(cluster, "currentKubernetesVersion") ?? propertyOf(cluster, "kubernetesVersion"),
      ),
      istioRevisions: hasMesh ? unlessEmpty(revisions?.toSorted()) : undefined,
    },
    safeguards: unlessEmpty(excludedNamespaces) && { excludedNamespaces },
  };
}

function textOf(settings: object, schema: string): string {
  const document = new Document(settings);
  const hasMesh = document.hasIn(["cluster", "istioRevisions"]);
  const comments: Readonly<Record<string, string>> = {
    access: " Whoever deploys the software layer must be among the admins.",
    cluster: " drydock never changes this cluster. These keys only say what it is.",
    safeguards: " What the cluster's owner has excluded. drydock leaves those namespaces alone.",
  };
  const remarks: Readonly<Record<string, string>> = {
    project: " part of the name of all that drydock makes, so choose it before the first `up`",
    owner: " whom to ask about this environment; a tag on all that drydock makes",
  };
  visit(document, {
    Pair(_, { key, value }, path) {
      if (!isScalar(key)) return;
      const name = String(key.value);
      if (path.length === 2 && comments[name]) {
        Object.assign(key, { commentBefore: comments[name], spaceBefore: true });
      }
      if (path.length === 2 && isScalar(value)) value.comment = remarks[name];
      const inLine = name === "clusterAdmins" && isSeq(value) ? value.items : path.length > 2 ? [value] : [];
      for (const node of inLine) if (isMap(node) || isSeq(node)) node.flow = true;
    },
  });
  return `# yaml-language-server: $schema=${schema}
${document.toString({ lineWidth: 0 }).replace(/(?<=^ +\w+: )\[ (.*) \]$/gm, "[$1]")}
# What drydock is to run there, in namespaces that the cluster does not have yet:
# databases:
#   main: { namespace: shop }
# apps:
#   api: { namespace: shop, image: ghcr.io/example/api:1.4.2, database: main }
${hasMesh ? "" : "# namespaces:\n#   shop: { mesh: false } # the cluster has no Istio add-on\n"}`;
}

/** Reads settings as a file of the environment. */
export function judge(text: string, { name, projectDirectory }: Destination): EnvironmentFile {
  return readEnvironment(Buffer.from(text), { name, file: `environments/${name}.yaml`, projectDirectory });
}

/** An environment's first file. Each choice is the first that the rules of `check` have nothing against. */
export function draftOf(found: FoundCluster, destination: Destination): Draft {
  const { cluster, safeguards, caller } = found;
  const schema = schemaPath(destination.projectDirectory);
  const textWith = (choices: Choices): string => textOf(settingsOf(found, choices), schema);
  const faults = (choices: Choices): number => judge(textWith(choices), destination).findings.length;

  let chosen: Choices = { project: "drydock", owner: "unknown", tags: {}, excludedNamespaces: [] };
  const take = (choice: Partial<Choices>): boolean => {
    const isSound = faults({ ...chosen, ...choice }) <= faults(chosen);
    if (isSound) chosen = { ...chosen, ...choice };
    return isSound;
  };
  const tags = sortedEntries(cluster.tags ?? {}).filter(([name, value]) => withoutSecrets(value, name) === value);
  const tag = (wanted: string): string | undefined => tags.find(([name]) => name.toLowerCase() === wanted)?.[1];
  const afterCluster = cluster.name
    .toLowerCase()
    .replace(/[-_]+/g, "-")
    .replace(/^aks-|-aks$/, "");
  [destination.project, tag("project"), afterCluster].some((project) => project && take({ project }));
  [tag("owner"), userName(caller)].some((owner) => owner && take({ owner }));
  for (const [name, value] of tags) if (!MANAGED_TAG.test(name)) take({ tags: { ...chosen.tags, [name]: value } });
  for (const namespace of (propertyOf<string[]>(safeguards, "excludedNamespaces") ?? []).toSorted()) {
    take({ excludedNamespaces: [...chosen.excludedNamespaces, namespace] });
  }

  const text = textWith(chosen);
  const { file, environment, findings } = judge(text, destination);
  const errors = findings.filter(({ severity }) => severity === "error");
  if (environment && errors.length === 0) return { file, text, environment };
  throw new DrydockError(`no file that passes \`check\` can describe ${cluster.name}`, {
    details: errors.flatMap(findingLines),
  });
}
