import { VERSIONS } from "../../lib/model/versions";
import { project } from "../support/project";
import { EVERYTHING, guid, synth } from "../support/synth";

const { software } = synth(EVERYTHING);
const { spec } = software.object("Cluster", "main");

test("three instances, one to a zone, on the pool and outside the mesh", () => {
  expect(spec).toMatchObject({
    instances: 3,
    resources: { requests: { cpu: "500m", memory: "1Gi" } },
    affinity: { nodeSelector: { workload: "platform" }, tolerations: [{ key: "workload", value: "platform" }] },
    topologySpreadConstraints: [{ minDomains: 3, maxSkew: 1, whenUnsatisfiable: "DoNotSchedule" }],
    inheritedMetadata: { labels: { "sidecar.istio.io/inject": "false" } },
    postgresql: { parameters: { max_connections: "200" } },
  });
});

test("a replica takes over before the primary is updated, where there is one", () => {
  expect(spec.primaryUpdateMethod).toBe("switchover");
  expect(software.object("Cluster", "copy").spec).toMatchObject({ instances: 1, primaryUpdateMethod: "restart" });
});

test("Helm keeps the database, its policy, its archive and every namespace, and the disks are retained", () => {
  const lasting = software.objects.filter(({ kind }) =>
    ["Cluster", "NetworkPolicy", "ObjectStore", "Namespace"].includes(kind),
  );
  expect(lasting.length).toBeGreaterThan(8);
  for (const { metadata } of lasting) expect(metadata.annotations["helm.sh/resource-policy"]).toBe("keep");
  expect(software.ofType("kubernetes_storage_class_v1")).toMatchObject([
    {
      metadata: { name: spec.storage.storageClass },
      reclaim_policy: "Retain",
      volume_binding_mode: "WaitForFirstConsumer",
    },
  ]);
});

test("it is applied once the operator's webhook answers", () => {
  expect(software.upstream("helm_release.database-main")).toContain("terraform_data.database-main_preflight");
  expect(software.task("database-main_preflight").tasks).toMatchObject([
    { kind: "release", name: "cloudnative-pg" },
    { kind: "release", name: "plugin-barman-cloud" },
    { kind: "admission", objects: software.values("database-main").objects },
  ]);
});

test("a destroy stops databases before their operator and pools go, even when the file lists none", () => {
  const stop = "terraform_data.data_stop-databases";
  expect(software.upstream("helm_release.database-main")).toContain(stop);
  expect(software.upstream(stop)).toEqual(expect.arrayContaining(["helm_release.cnpg", "helm_release.pool-platform"]));
  expect(synth().software.block(stop)).toMatchObject({
    for_each: { platform: "platform" },
    provisioner: [{ "local-exec": { when: "destroy" } }],
  });
});

describe("the network policy", () => {
  const matches = (selector, labels) =>
    Object.entries(selector.matchLabels).every(([key, value]) => labels[key] === value);
  /** As Kubernetes reads a policy: a rule without sources admits anyone. */
  const admits = (database, namespace, labels, port) => {
    const { metadata, spec } = software.object("NetworkPolicy", database);
    const isSource = ({ namespaceSelector, podSelector }) =>
      (namespaceSelector
        ? matches(namespaceSelector, { "kubernetes.io/metadata.name": namespace })
        : namespace === metadata.namespace) && matches(podSelector, labels);
    return spec.ingress.some(
      ({ from, ports }) => ports.some((p) => p.port === port) && (!from?.length || from.some(isSource)),
    );
  };
  const app = (name) => software.object("Deployment", name).spec.template.metadata.labels;
  const operator = { "app.kubernetes.io/name": "cloudnative-pg" };

  test.each([
    ["a declared app", "shop", app("api"), 5432, true],
    ["a declared app on the status port", "shop", app("api"), 8000, false],
    ["an app that did not declare it", "shop", app("worker"), 5432, false],
    ["a declared app's namesake elsewhere", "other", app("api"), 5432, false],
    ["the operator", "cnpg-system", operator, 8000, true],
    ["the operator's namesake elsewhere", "shop", operator, 8000, false],
    ["the metrics scraper", "kube-system", { rsName: "ama-metrics" }, 9187, true],
    ["the metrics scraper on PostgreSQL's port", "kube-system", { rsName: "ama-metrics" }, 5432, false],
    ["its own instances", "shop", { "cnpg.io/cluster": "main", "cnpg.io/podRole": "instance" }, 5432, true],
    ["its own Jobs", "shop", { "cnpg.io/cluster": "main", "cnpg.io/jobRole": "join" }, 5432, true],
    ["another database", "shop", { "cnpg.io/cluster": "other" }, 5432, false],
  ])("%s", (_name, namespace, labels, port, expected) => {
    expect(admits("main", namespace, labels, port)).toBe(expected);
  });

  test("a database with no apps admits none", () => {
    expect(admits("copy", "reports", app("api"), 5432)).toBe(false);
  });
});

test("backups go to Blob through the plugin and workload identity, on CloudNativePG's six-field cron", () => {
  expect(software.object("ScheduledBackup").spec).toMatchObject({ schedule: "0 0 7 * * *", method: "plugin" });
  expect(spec.plugins).toMatchObject([
    { isWALArchiver: true, parameters: { barmanObjectName: "main", serverName: "main" } },
  ]);
  expect(spec.inheritedMetadata.labels["azure.workload.identity/use"]).toBe("true");
  expect(spec.serviceAccountTemplate.metadata.annotations["azure.workload.identity/client-id"]).toMatch(
    /database-main.client_id/,
  );
  expect(software.object("ObjectStore", "main").spec).toMatchObject({
    retentionPolicy: "30d",
    configuration: {
      destinationPath: expect.stringMatching(/\/db-main$/),
      azureCredentials: { inheritFromAzureAD: true },
    },
  });
});

describe("restore", () => {
  const restored = (restore) => {
    const stack = synth({ databases: { main: { namespace: "shop", backup: {}, restore } } }).software;
    const { plugins, externalClusters } = stack.object("Cluster").spec;
    const place = ({ barmanObjectName, serverName }) =>
      `${stack.object("ObjectStore", barmanObjectName).spec.configuration.destinationPath}/${serverName}`;
    return { reads: place(externalClusters[0].plugin.parameters), writes: place(plugins[0].parameters) };
  };

  test("reaches a point in time, and never prunes what it reads", () => {
    expect(software.object("Cluster", "copy").spec.bootstrap.recovery.recoveryTarget).toEqual({
      targetTime: "2026-12-01T00:00:00Z",
    });
    expect(software.object("ObjectStore", "copy.source").spec).not.toHaveProperty("retentionPolicy");
  });

  test("from its own backups, it reads one archive and writes another", () => {
    const { reads, writes } = restored({ database: "main" });
    expect(reads).toMatch(/\/db-main\/main$/);
    expect(writes).toBe(`${reads}-restored`);
  });

  test("from another environment, it reads that one's account", () => {
    const { reads, writes } = restored({ environment: "prod", subscriptionId: guid(9) });
    expect(reads).toMatch(/^https:\/\/stdemoprod\w+\.blob.*\/db-main\/main$/);
    expect(writes).toMatch(/^https:\/\/stdemodev\w+\.blob.*\/db-main\/main$/);
  });
});

test("no backup is due until the wait has seen archiving work, and apps start only after the first", () => {
  expect(software.object("ScheduledBackup").spec).not.toHaveProperty("immediate");
  expect(software.values("database-main").objects.map(({ kind }) => kind)).not.toContain("ScheduledBackup");
  for (const release of ["database-main_schedule", "app-api"]) {
    expect(software.upstream(`helm_release.${release}`)).toContain("terraform_data.database-main_healthy");
  }
  expect(software.task("database-main_healthy").backedUp).toBe(true);
  expect(software.task("database-copy_healthy")).not.toHaveProperty("backedUp");
});

test("each database waits for the guard against a rename, which knows them all", () => {
  expect(software.upstream("helm_release.database-copy")).toContain("terraform_data.data_keep-databases");
  expect(software.task("data_keep-databases").databases).toBe("reports/copy shop/main");
});

describe("a restore takes from its source's entry", () => {
  const OLD = "example.com/postgis:16.9";
  const source = { namespace: "shop", image: OLD, storage: "100Gi", backup: { archive: "main-pg16" } };
  const made = (databases, prod = {}) => {
    const folder = project({ dev: { databases }, prod: { databases: prod } });
    const { spec } = synth({}, undefined, folder).software.object("Cluster", "copy");
    return [spec.externalClusters[0].plugin.parameters.serverName, spec.imageName, spec.storage.size];
  };
  const copy = (restore, own = {}) => ({ namespace: "shop", restore: { database: "main", ...restore }, ...own });
  const DEFAULT = VERSIONS.postgresImage;

  test.each([
    ["its archive, image and size", { main: source, copy: copy() }, ["main-pg16", OLD, "100Gi"]],
    [
      "nothing that it gives itself",
      { main: source, copy: copy({}, { image: "pg:16.1", storage: "20Gi" }) },
      ["main-pg16", "pg:16.1", "20Gi"],
    ],
    ["no size below the default", { main: { ...source, storage: "4Gi" }, copy: copy() }, ["main-pg16", OLD, "8Gi"]],
    ["nothing for an earlier archive", { main: source, copy: copy({ archive: "main" }) }, ["main", DEFAULT, "8Gi"]],
    [
      "the archive that a restored source writes",
      { main: { ...source, backup: {}, restore: {} }, copy: copy() },
      ["main-restored", OLD, "100Gi"],
    ],
    [
      "what that took from its own",
      { first: source, main: copy({ database: "first" }, { backup: {} }), copy: copy() },
      ["main", OLD, "100Gi"],
    ],
    [
      "nothing from itself, by way of another",
      { main: copy({ database: "copy" }, { backup: {} }), copy: copy({}, { backup: {} }) },
      ["main", DEFAULT, "8Gi"],
    ],
  ])("%s", (_name, databases, expected) => {
    expect(made(databases)).toEqual(expected);
  });

  test("in another environment's file too", () => {
    expect(made({ copy: copy({ environment: "prod" }) }, { main: source })).toEqual(["main-pg16", OLD, "100Gi"]);
  });
});
