import { loadEnvironments } from "../../config/load";
import type { Entry } from "../../inventory/entry";
import { Inventory } from "../../inventory/inventory";
import { essentialEdges, upstreamOf } from "../../model/graph";
import { type Layer, LAYERS, stackName } from "../../model/layers";
import { type Model, modelOf } from "../../model/model";
import type { Workload } from "../../model/workloads";
import { byName, unique } from "../../records";
import type { CommandContext } from "../context";
import { inScratchFolder, readCdktfConfig, stackFolder, synthesize } from "../synth";

/** Mermaid reads quotes, HTML and Markdown in a label, but not what is written as a numbered entity. */
function label(...lines: (string | false | undefined)[]): string {
  const escape = (line: string): string => line.replace(/[^\w .,/-]|_/gu, (sign) => `#${sign.codePointAt(0)};`);
  return `"${lines.flatMap((line) => (line ? escape(line) : [])).join("<br>")}"`;
}

/** The prefix keeps names such as `end` from being read as keywords. */
function id(name: string): string {
  return `w_${name.replaceAll("-", "_")}`;
}

function workloadNode(workload: Workload): string {
  const { name } = workload;
  if (workload.kind === "database") {
    return `${id(name)}[(${label(name, workload.settings.backup ? "PostgreSQL, backed up" : "PostgreSQL")})]`;
  }
  return workload.route ? `${id(name)}([${label(name, workload.route.host)}])` : `${id(name)}[${label(name)}]`;
}

/** The node that stands for an address. The lower layers are each one node, and so is what lies between gate and workloads. */
function nodeOf(layer: Layer, { kind, name, role }: Entry, gated: boolean): string | undefined {
  if (kind === "own")
    return `own_${LAYERS.indexOf(layer)}_${name.replace(/[^a-z\d]/gi, (sign) => `_${sign.codePointAt(0)}_`)}`;
  if (layer !== "software") return layer === "infra" ? "infra" : "access";
  if (kind === "app" || kind === "database") return id(name);
  return role === "gate" ? "gate" : gated ? "ground" : undefined;
}

/** The constructs that the project's own app adds to a layer, and the edges that lead to or from them. */
function ownConstructs(
  layer: Layer,
  { blocks }: Inventory,
): { nodes: string[]; edges: [node: string, after: string][] } {
  const graph = new Map(blocks.map(({ address, after }) => [address, after]));
  const gates = blocks.filter(({ role }) => role === "gate").map(({ address }) => address);
  const ungated = upstreamOf(graph, gates);
  const nodes = new Map(blocks.map((block) => [block.address, nodeOf(layer, block, !ungated.has(block.address))]));
  const own = new Map(
    blocks.filter(({ kind }) => kind === "own").map(({ address, name }) => [nodes.get(address), name]),
  );
  const edges = blocks.flatMap(({ address, after }) =>
    after.flatMap((earlier): [string, string][] => {
      const [to, from] = [nodes.get(address), nodes.get(earlier)];
      return to && from && to !== from && (own.has(to) || own.has(from)) ? [[to, from]] : [];
    }),
  );
  return {
    nodes: [...own].map(([node, name]) => `${node}[[${label(name, layer !== "software" && `in ${layer}`)}]]`),
    edges,
  };
}

/**
 * The order in which an environment comes up, as a Mermaid flowchart. An arrow means "is healthy before".
 * @param inventories Of its stacks, where the project's own app may have added to them.
 */
export function mermaidGraph(model: Model, inventories: readonly Inventory[] = []): string {
  const { name, pools, safeguards } = model.environment;
  const workloads = model.workloads.toSorted(byName);
  const [infra, access, own] = inventories.map((inventory, index) =>
    ownConstructs(LAYERS[index] ?? "software", inventory),
  );
  const graph = new Map([
    ["ground", ["gate"]],
    ...workloads.map((each): [string, string[]] => [id(each.name), [...each.after.toSorted().map(id), "ground"]]),
  ]);
  for (const [node, earlier] of own?.edges ?? []) graph.set(node, unique([...(graph.get(node) ?? []), earlier]));
  const software = [
    `gate{{${label("PolicyGate")}}}`,
    `ground[${label(`pools ${Object.keys(pools).sort().join(", ")}`, model.databases.length > 0 ? "mTLS, operators" : "mTLS")}]`,
    ...workloads.map(workloadNode),
    ...(own?.nodes ?? []),
    ...[...graph.keys()].flatMap((node) => essentialEdges(graph, node).map((from) => `${from} --> ${node}`)),
  ];
  const below = [infra, access].flatMap((each) =>
    each ? [...each.nodes, ...unique(each.edges.map(([to, from]) => `${from} --> ${to}`))] : [],
  );
  return [
    "flowchart TB",
    `  infra[${label(`${name}-infra`, "AKS Automatic, monitoring")}]`,
    `  access[${label(`${name}-infra-access`, safeguards.probeExemption ? "roles, probe exemption" : "roles")}]`,
    ...below.map((line) => `  ${line}`),
    `  subgraph software[${label(`${name}-software`)}]`,
    ...software.map((line) => `    ${line}`),
    "  end",
    "  infra --> access --> gate",
  ].join("\n");
}

/** Only a project's own app can add to the stacks, so only such a project is synthesized. */
export function drawGraphs(
  names: readonly string[],
  context: CommandContext,
): Promise<{ environment: string; mermaid: string }[]> {
  const { projectDirectory, reporter } = context;
  const environments = loadEnvironments(names, projectDirectory);
  return inScratchFolder(async (outDirectory) => {
    const run = async (): Promise<unknown> =>
      readCdktfConfig(projectDirectory) && synthesize({ ...context, environments: names, outDirectory });
    const written = await run().catch((error: Error) => reporter.say(`! only the file is drawn: ${error.message}`));
    return environments.map((environment) => {
      const folders = written
        ? LAYERS.map((layer) => stackFolder(outDirectory, stackName(environment.name, layer)))
        : [];
      const inventories = folders.map((folder) => Inventory.read(folder));
      return { environment: environment.name, mermaid: mermaidGraph(modelOf(environment), inventories) };
    });
  });
}
