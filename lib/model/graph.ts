/** Each node, with those that it comes after. */
export type Graph = ReadonlyMap<string, readonly string[]>;

/** The nodes that these come after, directly or not. */
export function upstreamOf(graph: Graph, nodes: readonly string[]): Set<string> {
  const found = new Set(nodes.flatMap((node) => graph.get(node) ?? []));
  for (const node of found) for (const earlier of graph.get(node) ?? []) found.add(earlier);
  return found;
}

/** What a node comes after, less whatever another of those already implies. */
export function essentialEdges(graph: Graph, node: string): string[] {
  const direct = graph.get(node) ?? [];
  // In a cycle everything implies everything, so no way counts that leads through the node, or back again.
  const rest = new Map(graph).set(node, []);
  const upstream = new Map(direct.map((each) => [each, upstreamOf(rest, [each])]));
  const implies = (later: string, earlier: string): boolean | undefined => upstream.get(later)?.has(earlier);
  return direct.filter((each) => !direct.some((other) => implies(other, each) && !implies(each, other)));
}

/** The nodes with each after those that it comes after, and the cycles that stand in the way of that. */
export function sortGraph(graph: Graph): { order: string[]; cycles: string[][] } {
  const done = new Set<string>();
  const cycles: string[][] = [];
  const visit = (trail: string[], node: string): void => {
    if (done.has(node) || !graph.has(node)) return;
    if (trail.includes(node)) return void cycles.push(trail.slice(trail.indexOf(node)));
    for (const earlier of graph.get(node) ?? []) visit([...trail, node], earlier);
    done.add(node);
  };
  for (const node of graph.keys()) visit([], node);
  return { order: [...done], cycles };
}
