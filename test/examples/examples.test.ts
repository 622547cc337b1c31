import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { loadEnvironment } from "../../lib/config/load";
import { blocksOf, objectsOf } from "../../lib/inventory/stack-json";
import { drydock } from "../support/cli";
import { ROOT } from "../support/project";
import { copyOfExample } from "./example";

/** Checks and synthesizes an example as its reader would. `declared` has each address, and each object as `Kind name`. */
async function inspect(name) {
  const folder = copyOfExample(name);
  const [check, synth] = await Promise.all([drydock(folder, ["check", "--json"]), drydock(folder, ["synth", "dev"])]);
  if (synth.code !== 0) throw new Error(synth.output);
  const files = synth.stdout.trim().split("\n");
  const blocks = files.flatMap((file) => blocksOf(JSON.parse(readFileSync(resolve(folder, file), "utf8"))));
  const objects = blocks.flatMap(objectsOf);
  return {
    folder,
    check: JSON.parse(check.stdout),
    declared: [...blocks.map(({ address }) => address), ...objects.map((each) => `${each.kind} ${each.metadata.name}`)],
    ofKind: (wanted) => objects.filter(({ kind }) => kind === wanted),
  };
}

/** The components for which something is not declared. */
const lacking = (components, declared) =>
  Object.entries(components).filter(([, parts]) => !parts.every((part) => declared.includes(part)));
const each = (names, partsOf) => Object.fromEntries(names.split(/\s+/).map((name) => [name, partsOf(name)]));

describe("the store", () => {
  const COMPONENTS = {
    ...each(
      "store-front store-admin order-service makeline-service product-service virtual-customer virtual-worker ai-service",
      (name) => [`Deployment ${name}`],
    ),
    RabbitMQ: ["StatefulSet rabbitmq"],
    DocumentDB: ["Deployment documentdb"],
    ingress: ["HTTPRoute store-front", "HTTPRoute store-admin"],
    Secrets: ["terraform_data.secret-broker", "terraform_data.secret-broker-client", "ExternalSecret documentdb"],
    "workload identity": ["order", "makeline", "ai"].map(
      (name) => `azurerm_federated_identity_credential.identity-app-${name}-service_credential`,
    ),
    registry: ["azurerm_container_registry.registry"],
    "Service Bus": ["azurerm_servicebus_queue.orders"],
    Cosmos: ["azurerm_cosmosdb_sql_container.order-documents", "azurerm_cosmosdb_sql_role_assignment.order-documents"],
    OpenAI: ["azurerm_cognitive_deployment.chat", "azurerm_role_assignment.descriptions"],
    alerts: ["azurerm_monitor_alert_prometheus_rule_group.monitoring-alerts_apps"],
  };
  let store;
  beforeAll(async () => (store = await inspect("store")));

  test("passes check", () => {
    expect(store.check).toMatchObject({ ok: true, environments: ["dev", "prod", "staging"], findings: [] });
  });

  test("runs from its own folder, as its README says", async () => {
    const { code, output } = await drydock(join(ROOT, "examples", "store"), ["check", "dev"]);
    expect({ code, output }).toEqual({ code: 0, output: expect.stringContaining("0 errors") });
  });

  test.each(["staging", "prod"])("%s takes none of dev's names from the base", (name) => {
    const environment = loadEnvironment(name, store.folder);
    expect(JSON.stringify(environment)).not.toMatch(/store-?dev/);
    expect(environment.apps["store-front"]).toMatchObject({ namespace: "pets", image: expect.stringContaining(name) });
  });

  test("has its 18 components", () => {
    expect(Object.keys(COMPONENTS)).toHaveLength(18);
    expect(lacking(COMPONENTS, store.declared)).toEqual([]);
  });
});

describe("OSDU", () => {
  const SERVICES = `partition entitlements legal schema storage file search indexer dataset register notification policy
    secret workflow unit crs-conversion crs-catalog wellbore wellbore-worker eds-dms`;
  const COMPONENTS = {
    ...each("cert-manager cnpg external-dns", (name) => [`helm_release.${name}`]),
    ...each(`${SERVICES} elastic-operator elastic-bootstrap minio redis airflow`, (name) => [
      `helm_release.app-${name}`,
    ]),
    gateway: ["Gateway gateway"],
    pool: ["NodePool platform"],
    "mTLS namespaces": ["helm_release.mesh"],
    "host routes": ["HTTPRoute kibana", "HTTPRoute keycloak", "HTTPRoute airflow"],
    "path routes": ["HTTPRoute partition"],
    Keycloak: ["Deployment keycloak"],
    RabbitMQ: ["StatefulSet rabbitmq", "helm_release.app-queues"],
    Elasticsearch: ["Elasticsearch elasticsearch"],
    Kibana: ["Kibana kibana"],
    "storage classes": ["StorageClass elasticsearch", "StorageClass redis"],
    "shared configuration": ["ConfigMap osdu-config", "ServiceAccount bootstrap-sa"],
    PostgreSQL: ["Cluster pg"],
    "PostgreSQL's bootstrap": ["Database pg-partition", "helm_release.app-tables"],
    passwords: ["terraform_data.secret-datafier-secret", "ExternalSecret register-kms-secret"],
  };
  let osdu;
  beforeAll(async () => (osdu = await inspect("osdu")));

  test("passes check", () => expect(osdu.check).toMatchObject({ ok: true, findings: [] }));

  test("has its 42 components", () => {
    expect(Object.keys(COMPONENTS)).toHaveLength(42);
    expect(lacking(COMPONENTS, osdu.declared)).toEqual([]);
  });

  test("has 14 databases, and 19 prefixes on one host", () => {
    expect(osdu.ofKind("Database")).toHaveLength(14);
    const routes = osdu.ofKind("HTTPRoute").filter(({ spec }) => spec.hostnames?.includes("osdu.example.com"));
    const prefixes = routes.flatMap(({ spec }) => spec.rules.flatMap(({ matches = [] }) => matches));
    expect(new Set(prefixes.map(({ path }) => path.value)).size).toBe(19);
  });

  test("is under 400 lines of ordinary width, and has no code", () => {
    const lines = readFileSync(join(osdu.folder, "environments", "dev.yaml"), "utf8").split("\n");
    expect(lines.length).toBeLessThan(400);
    // A chart's address cannot be broken.
    expect(lines.filter((line) => line.length > 120 && !/^ +chart: \S+$/.test(line))).toEqual([]);
    const files = readdirSync(join(ROOT, "examples", "osdu"));
    expect(files.filter((name) => /\.[cm]?[jt]s$|^cdktf\.json$/.test(name))).toEqual([]);
  });
});
