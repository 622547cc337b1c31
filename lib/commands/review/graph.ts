import type { Environment } from "../../model/environment";

/** Mermaid reads quotes, HTML and Markdown in a label, but not what is written as a numbered entity. */
function label(...lines: (string | false | undefined)[]): string {
  const escape = (line: string): string => line.replace(/[^\w .,/-]|_/gu, (sign) => `#${sign.codePointAt(0)};`);
  return `"${lines.flatMap((line) => (line ? escape(line) : [])).join("<br>")}"`;
}

/** The prefix keeps names such as `end` from being read as keywords. */
function id(name: string): string {
  return `w_${name.replaceAll("-", "_")}`;
}

/** Each workload's direct dependencies, less those that another of them already implies. */
function essentialDependencies({ apps, databases }: Environment): Map<string, string[]> {
  const direct = new Map<string, string[]>(Object.keys(databases).map((name) => [name, []]));
  for (const [name, { dependsOn, database }] of Object.entries(apps)) {
    direct.set(name, [...new Set([...dependsOn, ...(database ? [database] : [])])].sort());
  }
  const essential = (dependencies: string[]): string[] => {
    const implied = new Set(dependencies.flatMap((name) => direct.get(name) ?? []));
    for (const name of implied) for (const further of direct.get(name) ?? []) implied.add(further);
    return dependencies.filter((name) => !implied.has(name));
  };
  return new Map([...direct.keys()].sort().map((name) => [name, essential(direct.get(name) ?? [])]));
}

function workloadNode({ apps, databases }: Environment, name: string): string {
  const database = Object.hasOwn(databases, name) ? databases[name] : undefined;
  if (database) return `${id(name)}[(${label(name, database.backup ? "PostgreSQL, backed up" : "PostgreSQL")})]`;
  const host = apps[name]?.host;
  return host ? `${id(name)}([${label(name, host)}])` : `${id(name)}[${label(name)}]`;
}

/** The order in which an environment comes up, as a Mermaid flowchart. An arrow means "is healthy before". */
export function mermaidGraph(environment: Environment): string {
  const { name, pools, databases, safeguards } = environment;
  const workloads = [...essentialDependencies(environment)];
  const software = [
    `gate{{${label("PolicyGate")}}}`,
    `ground[${label(`pools ${Object.keys(pools).sort().join(", ")}`, Object.keys(databases).length > 0 ? "mTLS, operators" : "mTLS")}]`,
    ...workloads.map(([workload]) => workloadNode(environment, workload)),
    "gate --> ground",
    ...workloads.flatMap(([workload, after]) =>
      (after.length > 0 ? after.map(id) : ["ground"]).map((from) => `${from} --> ${id(workload)}`),
    ),
  ];
  return [
    "flowchart TB",
    `  infra[${label(`${name}-infra`, "AKS Automatic, monitoring")}]`,
    `  access[${label(`${name}-infra-access`, safeguards.probeExemption ? "roles, probe exemption" : "roles")}]`,
    `  subgraph software[${label(`${name}-software`)}]`,
    ...software.map((line) => `    ${line}`),
    "  end",
    "  infra --> access --> gate",
  ].join("\n");
}
