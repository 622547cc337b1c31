import type { StateResource } from "../../clients/terraform/state";
import { resourceId } from "../../model/ids";
import { isRecord } from "../../records";
import { describeDifferences, differences, type Equivalence } from "../../runtime/health/differences";
import { isTemplateDeployment, type TemplateResource, templateResources } from "../stack-json";

/** A template deployment's resources, each with its id. Terraform reads only the deployment's record, never these. */
export function resourcesOfTemplate({ type, attributes }: StateResource): { id: string; declared: TemplateResource }[] {
  if (!isTemplateDeployment(type)) return [];
  const home = String(attributes.id).replace(/\/providers\/Microsoft\.Resources\/deployments\/.*/i, "");
  return templateResources(attributes)
    .filter(
      ({ name, scope = "", condition, copy }) => !isExpression(name) && !isExpression(scope) && !condition && !copy,
    )
    .map((declared) => ({ id: idOf(home, declared), declared }));
}

function isExpression(value: unknown): boolean {
  return typeof value === "string" && /^\[(?!\[).*\]$/s.test(value);
}

function unescaped(text: string): string {
  return text.replace(/^\[(?=\[.*\]$)/s, "");
}

function idOf(home: string, { type, name, scope }: TemplateResource): string {
  if (type === "Microsoft.Resources/resourceGroups") return `${home}/resourceGroups/${name}`;
  const parent = !scope ? home : scope.startsWith("/") ? scope : `${home}/providers/${scope}`;
  return resourceId(parent, type, ...name.split("/"));
}

/** AKS upgrades itself, and owns the system pool once it has made it. */
const LEFT_TO_AZURE = ["properties.kubernetesVersion", "properties.agentPoolProfiles"];

const sameToAzure: Equivalence = (wanted, found, path) => {
  if (LEFT_TO_AZURE.includes(path.join(".")) || isExpression(wanted)) return true;
  if (Array.isArray(wanted) && Array.isArray(found)) {
    // Azure reorders lists, and adds to those that hold objects.
    const holds = (item: unknown): boolean =>
      found.some((other) => differences(item, other, sameToAzure, [...path, "*"]).length === 0);
    return wanted.every(holds) && (wanted.length === found.length || wanted.some(isRecord));
  }
  if (typeof wanted !== "string") return false;
  const literal = unescaped(wanted);
  if (path[0] === "tags") return literal === found;
  // Azure leaves some settings out of its answers, and respells ids, regions and enumerations.
  const plain = (text: unknown): string => String(text).toLowerCase().replaceAll(" ", "");
  return found === undefined || found === null || plain(literal) === plain(found);
};

/** ARM's keys are case-insensitive, and do not always come back as they were sent. */
function respelt(found: unknown, like: unknown): unknown {
  if (!isRecord(found) || !isRecord(like)) return found;
  const lower = new Map(Object.entries(found).map(([key, value]) => [key.toLowerCase(), value]));
  return Object.fromEntries(
    Object.keys(like).map((key) => [key, respelt(lower.get(unescaped(key).toLowerCase()), like[key])]),
  );
}

/** How a resource in Azure departs from its template, if it does. */
export function judgeResource(declared: TemplateResource, live: unknown): string | undefined {
  const title = `${declared.type.split("/").at(-1)} ${declared.name}`;
  if (!isRecord(live)) return `${title} has been deleted`;
  const { provisioningState = "Succeeded" } = (live.properties ?? {}) as { provisioningState?: string };
  if (/^(Failed|Canceled)$/i.test(provisioningState)) return `${title} is in the state ${provisioningState}`;
  // During an operation, such as an automatic upgrade, its fields are in flux and a deployment would be refused.
  if (!/^Succeeded$/i.test(provisioningState)) return undefined;
  const { location, tags, sku, kind, identity, properties } = declared;
  const wanted = { location, tags, sku, kind, identity, properties };
  const found = differences(wanted, respelt(live, wanted), sameToAzure);
  return found.length > 0 ? `${title}: ${describeDifferences(found)}` : undefined;
}
