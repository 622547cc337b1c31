import { existsSync } from "node:fs";
import type { RequestListener } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { Header } from "tar";
import { parse } from "yaml";
import type { SandboxOptions } from "../options";
import type { StandIn } from "../stand-ins";
import { readChart } from "./charts/folder";
import { HELD_KINDS, type Release } from "./charts/replaced";
import { isOperator, standInChart } from "./charts/stand-ins";
import type { ChartFiles } from "./charts/template";

interface ChartRepositoryOptions extends Pick<SandboxOptions, "charts" | "crds"> {
  /** What the files say of a chart's releases. @default each has a Service of its own name, on port 80 */
  readonly releasesOf?: (chart: string, isReal: (chart: string) => boolean) => Release[];
  /** Told of each chart that is served as a stand-in. */
  readonly onStandIn?: (standIn: StandIn) => void;
}

const BLOCK = 512;

/** A Helm repository for each chart and version, at `{chart}/{version}/index.yaml` under any prefix. */
export function chartRepository({ charts, crds, releasesOf, onStandIn }: ChartRepositoryOptions = {}): RequestListener {
  const packaged = new Map<string, Map<string, string | Buffer>>();

  const isReal = (name: string): boolean => charts !== undefined && existsSync(join(charts, name, "Chart.yaml"));
  const isReplaced = (name: string): boolean => !isReal(name) && !isOperator(name);

  const filesOf = (name: string, version: string): ChartFiles => {
    if (charts && isReal(name)) return readChart(join(charts, name));
    const releases = (isReplaced(name) && releasesOf?.(name, isReal)) || [];
    onStandIn?.({ where: "chart", type: name, name: version, treatment: isReplaced(name) ? "replaced" : "imitated" });
    for (const each of releases.flatMap(assumptionsOf)) onStandIn?.(each);
    return standInChart(name, version, crds, releases);
  };

  const repositoryOf = (name: string, version: string): Map<string, string | Buffer> => {
    const files = filesOf(name, version);
    // A real chart is listed under its own version, so that Helm refuses it if another was asked for.
    const chart = parse(String(files["Chart.yaml"])) as { version: string };
    // Helm caches a download under its file name alone, so no two charts may share one.
    const file = `${name}-${chart.version}.tgz`;
    const index = JSON.stringify({ apiVersion: "v1", entries: { [name]: [{ ...chart, urls: [file] }] } });
    return new Map<string, string | Buffer>().set("index.yaml", index).set(file, archive(name, files));
  };

  return (request, response) => {
    try {
      const path = decodeURIComponent(request.url?.split("?")[0] ?? "");
      const [, name, version = "", file = ""] = /\/(\w[\w.-]*)\/([^/]*)\/([^/]+)$/.exec(path) ?? [];
      if (!name) return void response.writeHead(404).end();
      const key = `${name}/${version}`;
      // A replacement follows the project's files, and Helm reads the index before each download.
      if (file === "index.yaml" && isReplaced(name)) packaged.delete(key);
      const repository = packaged.get(key) ?? repositoryOf(name, version);
      packaged.set(key, repository);
      response.writeHead(repository.has(file) ? 200 : 404).end(repository.get(file));
    } catch (error) {
      // Helm shows only the status line.
      response.writeHead(500, (error as Error).message.replace(/[^ -~]+/g, " ")).end();
    }
  };
}

/** What a replacement was shaped to fit, and the patches that it could not be. */
function assumptionsOf({ name, patches, hasPool, serviceAccount, kinds }: Release): StandIn[] {
  const keys = Object.entries({ patch: patches.length > 0, pool: hasPool, identity: serviceAccount !== undefined });
  const entry = (type: string, subject: string, treatment: StandIn["treatment"] = "assumed"): StandIn => ({
    where: "chart",
    type,
    name: subject,
    treatment,
  });
  return [
    ...keys.flatMap(([key, isSet]) => (isSet ? entry(key, name) : [])),
    ...kinds.map(({ kind }) => entry("custom kind", kind)),
    ...patches.flatMap(({ kind }) => (HELD_KINDS.includes(kind) ? [] : entry(`patch of ${kind}`, name, "unjudged"))),
  ];
}

function archive(name: string, files: ChartFiles): Buffer {
  const entries = Object.entries(files).flatMap(([path, content]) => {
    const body = Buffer.from(content);
    const header = Buffer.alloc(BLOCK);
    new Header({ path: `${name}/${path}`, type: "File", mode: 0o644, size: body.length }).encode(header);
    return [header, body, Buffer.alloc((BLOCK - (body.length % BLOCK)) % BLOCK)];
  });
  return gzipSync(Buffer.concat([...entries, Buffer.alloc(2 * BLOCK)]));
}
