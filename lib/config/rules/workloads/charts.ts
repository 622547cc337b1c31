import { existsSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { quote } from "../../finding";
import { REGISTRY_PATH } from "../../schema/values";
import type { Context } from "../context";

export function checkAppCharts({ settings, projectDirectory, report }: Context): void {
  for (const [name, app] of Object.entries(settings.apps)) {
    const { chart } = app;
    if (!chart || app.image !== undefined) continue;
    const at = (key: string): string[] => ["apps", name, key];
    const needless = (key: keyof typeof app, why: string, ...others: string[][]): void => {
      if (app[key] !== undefined) report("no-effect", at(key), why, "remove it", ...others);
    };
    if (app.host === undefined) {
      for (const key of ["service", "port"] as const)
        needless(key, "this says where host leads, and there is no host", at("host"));
    }
    if (chart.startsWith(".")) {
      needless("repository", "a local chart needs none");
      const path = resolve(projectDirectory, chart);
      const packed = path.endsWith(".tgz");
      if (!existsSync(packed ? path : join(path, "Chart.yaml"))) {
        const fix = "give the path from the project's folder to the chart's folder or .tgz file";
        report("unknown-name", at("chart"), `there is no chart at ${path}`, fix);
      }
      if (!packed) {
        needless("version", "a chart's folder states its own version");
        continue;
      }
    } else if (chart.startsWith("oci://")) needless("repository", "an oci:// chart already names its registry");
    else if (!app.repository) {
      const message = `is required, to find ${chart}`;
      report("missing-key", at("repository"), message, "set it; or start chart with ./ if it is a folder");
    }
    if (!app.version) {
      const message = "is required, so that every run deploys the same chart";
      report("missing-key", at("version"), message, "set it, such as 2.1.0");
    }
  }
}

const OCI_CHART = new RegExp(`^oci://[^/]+/${REGISTRY_PATH}(:(?<tag>[^@]+))?(@.*)?/?$`);

/** Addresses that Helm refuses before it asks the registry. */
export function checkRegistryCharts({ settings: { apps, charts }, report, cite }: Context): void {
  const sources = [
    ...Object.entries(charts).map(([chart, source]) => ({ ...source, chart, path: ["charts", chart] })),
    ...Object.entries(apps).map(([name, app]) => ({ ...app, path: ["apps", name] })),
  ];
  for (const { chart, repository, version, path } of sources) {
    if (!chart || chart.startsWith(".")) continue;
    const isWhole = chart.startsWith("oci://");
    const address = isWhole ? chart : `${repository}/${chart}`;
    if (!address.startsWith("oci://")) continue;
    const at = [...path, isWhole ? "chart" : "repository"];
    const parts = OCI_CHART.exec(`oci:/${posix.normalize(address.slice("oci:/".length))}`);
    const tag = parts?.groups?.tag;
    if (!parts) {
      const fix = "write it like oci://ghcr.io/example/charts/shop, with the path in lower case";
      report("invalid-value", at, `${quote(address)} is not the address of a chart in a registry`, fix);
    } else if (tag && version && tag !== version) {
      report("conflict", at, `its tag is ${tag}, and ${cite([...path, "version"])} is ${version}`, "remove the tag");
    }
  }
}

export const CHART_RULES = [checkAppCharts, checkRegistryCharts];
