import { existsSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { quote } from "../../finding";
import { REGISTRY_PATH } from "../../schema/values";
import { readValuesFile } from "../../values-files";
import type { Context } from "../context";

function checkBackends({ settings, report }: Context): void {
  for (const [name, app] of Object.entries(settings.apps)) {
    if (!(app.chart ?? app.manifests) || app.image !== undefined || app.host !== undefined) continue;
    for (const key of (["service", "port"] as const).filter((key) => app[key] !== undefined)) {
      const message = "this says where host leads, and there is no host";
      report("no-effect", ["apps", name, key], message, "remove it", ["apps", name, "host"]);
    }
  }
}

function checkValuesFiles({ model, projectDirectory, report }: Context): void {
  for (const { kind, path, settings } of model.apps) {
    for (const [index, file] of ((kind === "chart" && settings.valuesFiles) || []).entries()) {
      const { errors, warnings } = readValuesFile(file, projectDirectory);
      for (const { rule, message, fix } of [...errors, ...warnings])
        report(rule, [...path, "valuesFiles", index], message, fix);
    }
  }
}

function checkAppCharts({ settings, projectDirectory, report }: Context): void {
  for (const [name, app] of Object.entries(settings.apps)) {
    const { chart } = app;
    if (!chart || app.image !== undefined) continue;
    const at = (key: string): string[] => ["apps", name, key];
    const needless = (key: keyof typeof app, why: string): void => {
      if (app[key] !== undefined) report("no-effect", at(key), why, "remove it");
    };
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
function checkRegistryCharts({ settings: { apps, charts }, report, cite }: Context): void {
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

export const CHART_RULES = [checkBackends, checkAppCharts, checkValuesFiles, checkRegistryCharts];
