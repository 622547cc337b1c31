import { loadEnvironments } from "../../config/load";
import type { Entry } from "../../inventory/entry";
import { Inventory } from "../../inventory/inventory";
import type { Environment } from "../../model/environment";
import { essentialEdges, type Graph, upstreamOf } from "../../model/graph";
import { type Layer, LAYERS, stackName } from "../../model/layers";
import { type Model, modelOf } from "../../model/model";
import { databaseSecretsOf, type DeclaredSecret } from "../../model/secrets";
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
  const { kind, route, settings } = workload;
  const runs = kind === "cron" ? `at ${settings.schedule}` : kind === "job" && "job";
  const keeps = kind === "image" && settings.volumes && "with disks";
  const addresses = route ? (route.paths?.map((path) => route.host + path) ?? [route.host]) : [];
  const text = label(name, runs, keeps, settings.identity && "Azure identity", ...addresses);
  return route ? `${id(name)}([${text}])` : `${id(name)}[${text}]`;
}

function secretId(name: string): string {
  return id(name).replace("w", "s");
}

function secretNode({ name, vault }: DeclaredSecret): string {
  return `${secretId(name)}>${label(name, vault ? "Secret, from Key Vault" : "Secret")}]`;
}

/** The node that stands for an address of the software layer. What comes before the gate has none. */
function softwareNode({ kind, name, role }: Entry, isBeforeGate: boolean): string | undefined {
  if (kind === "app" || kind === "database") return id(name);
  if (kind === "secret") return secretId(name);
  return role === "gate" ? "gate" : isBeforeGate ? undefined : "ground";
}

/** Draws what the project's own app adds to a layer: it puts their edges in the graph, and returns their nodes. */
function addOwn(graph: Map<string, string[]>, layer: Layer, { written }: Inventory): string[] {
  // A construct's `deployed` only stands for its resources.
  const behind = (at: string): readonly string[] => (written[at]?.role === "deployed" ? written[at].after : [at]);
  const drawn = Object.entries(written).filter(([, { role }]) => role !== "deployed");
  const blocks = drawn.map(([address, entry]) => ({ address, ...entry, after: entry.after.flatMap(behind) }));
  const gates = blocks.filter(({ role }) => role === "gate").map(({ address }) => address);
  const beforeGate = upstreamOf(new Map(blocks.map(({ address, after }) => [address, after])), gates);
  const own = new Map<string, string>();
  const nodes = new Map<string, string | undefined>();
  for (const { address, ...entry } of blocks) {
    const node = `own_${LAYERS.indexOf(layer)}_${entry.name.replace(/[-_]/g, (sign) => (sign === "-" ? "_d" : "_u"))}`;
    const platform = layer === "software" ? softwareNode(entry, beforeGate.has(address)) : layer.replace("infra-", "");
    nodes.set(address, entry.kind === "own" ? node : platform);
    if (entry.kind === "own") own.set(node, `${node}[[${label(entry.name, layer !== "software" && `in ${layer}`)}]]`);
  }
  for (const { address, after } of blocks) {
    const to = nodes.get(address) ?? "";
    const from = after
      .flatMap((earlier) => nodes.get(earlier) ?? [])
      .filter((node) => node !== to && (own.has(to) || own.has(node)));
    if (to && from.length > 0) graph.set(to, unique([...(graph.get(to) ?? []), ...from]));
  }
  return [...own.values()];
}

function arrowsOf(graph: Graph): string[] {
  return [...graph.keys()].flatMap((node) => essentialEdges(graph, node).map((from) => `${from} --> ${node}`));
}

/** The order in which an environment comes up, as a Mermaid flowchart. An arrow means "is healthy before". */
export function mermaidGraph(model: Model, inventoryOf?: (layer: Layer) => Inventory): string {
  const { name, pools, safeguards } = model.environment;
  const workloads = model.workloads.toSorted(byName);
  const [below, inCluster] = [new Map<string, string[]>(), new Map([["ground", ["gate"]]])];
  const secrets = model.secrets.toSorted(byName);
  const ofDatabases = databaseSecretsOf(model.environment);
  const source = (secret: string): string => {
    const database = ofDatabases.get(secret)?.cluster;
    return database ? id(database) : secretId(secret);
  };
  for (const each of secrets) inCluster.set(secretId(each.name), [...unique(each.reads.map(source)), "ground"]);
  for (const each of workloads) {
    const used = secrets.filter(({ name }) => each.kind !== "database" && each.secrets.includes(name));
    inCluster.set(id(each.name), [
      ...each.after.toSorted().map(id),
      ...used.map(({ name }) => secretId(name)),
      "ground",
    ]);
  }
  const own = (graph: typeof below, layer: Layer): string[] =>
    inventoryOf ? addOwn(graph, layer, inventoryOf(layer)) : [];
  const software = [
    `gate{{${label("PolicyGate")}}}`,
    `ground[${label(`pools ${Object.keys(pools).sort().join(", ")}`, model.operators.length > 0 ? "mTLS, operators" : "mTLS")}]`,
    ...secrets.map(secretNode),
    ...workloads.map(workloadNode),
    ...own(inCluster, "software"),
    ...arrowsOf(inCluster),
  ];
  return [
    "flowchart TB",
    `  infra[${label(`${name}-infra`, `${model.environment.cluster.existing ? `check of ${model.names.cluster}` : "AKS Automatic"}, monitoring`, model.vault?.isOurs && "Key Vault")}]`,
    `  access[${label(`${name}-infra-access`, safeguards.probeExemption ? "roles, probe exemption" : "roles")}]`,
    ...[...own(below, "infra"), ...own(below, "infra-access"), ...arrowsOf(below)].map((line) => `  ${line}`),
    `  subgraph software[${label(`${name}-software`)}]`,
    ...software.map((line) => `    ${line}`),
    "  end",
    "  infra --> access --> gate",
  ].join("\n");
}

/** By environment. Only a project's own app can add to the stacks, so only such a project is synthesized. */
export function drawGraphs(names: readonly string[], context: CommandContext): Promise<Map<string, string>> {
  const { projectDirectory, reporter } = context;
  const environments = loadEnvironments(names, projectDirectory);
  return inScratchFolder(async (outDirectory) => {
    const run = async (): Promise<unknown> =>
      readCdktfConfig(projectDirectory) && synthesize({ ...context, environments: names, outDirectory });
    const written = await run().catch((error: Error) => reporter.say(`! only the file is drawn: ${error.message}`));
    const draw = (environment: Environment): string => {
      const read = (layer: Layer): Inventory =>
        Inventory.read(stackFolder(outDirectory, stackName(environment.name, layer)));
      return mermaidGraph(modelOf(environment), written ? read : undefined);
    };
    return new Map(environments.map((environment) => [environment.name, draw(environment)]));
  });
}
