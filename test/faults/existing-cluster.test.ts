import { join } from "node:path";
import { CALLERS } from "../../sandbox/arm/rights";
import { SAFEGUARDS } from "../../sandbox/arm/types/cluster";
import { definitions } from "../../sandbox/cluster/crds";
import { groupIdOf, SHARED_CLUSTER } from "../../sandbox/existing/cluster";
import { drydock } from "../support/cli";
import { MINIMAL, project, ROOT, write, writeEnvironment } from "../support/project";
import { startSandbox } from "../support/sandbox";

// Somebody else's cluster, under the real cdktf-cli alone. The tests of a group run in order and build on each other.

const { name, resourceGroup, location } = SHARED_CLUSTER;
const existing = { name, resourceGroup };
const api = { namespace: "shop", image: "example.com/api:1.0", port: 8080 };
const withHost = { api: { ...api, host: "api.example.com" } };
const databases = { main: { namespace: "shop", instances: 1 } };
const unmeshed = { shop: { mesh: false } };
const mesh = (revision, proxyRedirectionMechanism = "CNIChaining") => ({
  serviceMeshProfile: { mode: "Istio", istio: { revisions: [revision], components: { proxyRedirectionMechanism } } },
});
const routing = (mode) => ({
  ingressProfile: { webAppRouting: { gatewayAPIImplementations: { appRoutingIstio: { mode } } } },
});
const GATEWAY_API = { ingressProfile: { gatewayAPI: { installation: "Standard" } } };
const GROUP = groupIdOf(SHARED_CLUSTER);
let folder;
let sandbox;

function inItsOwnSandbox() {
  beforeAll(async () => {
    folder = project({});
    write(folder, "main.cjs", `require(${JSON.stringify(join(ROOT, "dist"))}).runApp();`);
    write(
      folder,
      "cdktf.json",
      JSON.stringify({ language: "typescript", app: "node main.cjs", sendCrashReports: "false" }),
    );
    write(folder, "package.json", "{}");
    sandbox = await startSandbox(folder, ["--existing-cluster"]);
  });
  afterAll(() => sandbox.stop());
}

const setFile = (settings) =>
  writeEnvironment(folder, "dev", { location, cluster: { existing }, gate: { settle: "1s" }, ...settings });

async function ownerSets(properties, rest = {}) {
  expect(await sandbox.arm("PATCH", sandbox.existingCluster, { properties, ...rest })).toMatchObject({ status: 200 });
}

async function kubectl(line, object) {
  const result = await sandbox.kubectl(line.split(" "), { input: object && JSON.stringify(object) });
  if (result.code !== 0) throw new Error(result.output);
  return result.stdout;
}

/**
 * Resolves with the output as one line: after a failure only its errors, since the plan quotes every refusal.
 * Whatever its outcome, a run may write neither the cluster nor its Safeguards.
 */
async function cdktf(expected, line, as = "owner") {
  const earlier = sandbox.armChanges().length;
  const [verb, ...layers] = line.split(" ");
  const flags = ["--no-color", ...(verb === "diff" ? [] : ["--auto-approve"])];
  const command = [
    join(ROOT, "node_modules", ".bin", "cdktf"),
    verb,
    ...layers.map((layer) => `dev-${layer}`),
    ...flags,
  ];
  const { code, output } = await sandbox.exec(command, { as, env: { CI: "1" } });
  if (code !== expected) throw new Error(`cdktf ${line} exited with ${code}, not ${expected}:\n${output}`);
  const theirs = [GROUP, sandbox.existingCluster, sandbox.existingCluster + SAFEGUARDS].map((id) => id.toLowerCase());
  const changes = sandbox.armChanges().slice(earlier);
  expect(changes.filter(({ id }) => theirs.includes(id.toLowerCase()))).toEqual([]);
  const text = output.replace(/^dev-[-a-z]+ |│/gm, " ").replace(/\s+/g, " ");
  return code === 0 ? text : (/ Error: .*/.exec(text)?.[0] ?? "");
}

/** Each object with its version, which any write changes. */
async function versionsOf(kinds, ...flags) {
  const { items } = await sandbox.get([kinds, ...flags]);
  return items.map(({ kind, metadata }) => `${kind} ${metadata.name} ${metadata.resourceVersion}`);
}

describe("infra refuses", () => {
  inItsOwnSandbox();

  test("a cluster that is not there", async () => {
    setFile({ cluster: { existing: { ...existing, name: "Other_AKS" } } });
    expect(await cdktf(1, "deploy infra")).toContain("Azure has no cluster Other_AKS in the resource group");
  });

  test("all that the cluster lacks at once, each with its az command", async () => {
    setFile({
      cluster: { existing, kubernetesVersion: "1.37" },
      apps: withHost,
      databases: { main: { ...databases.main, backup: true } },
      alerts: { email: ["ops@example.com"] },
      safeguards: { excludedNamespaces: ["tools"] },
    });
    await ownerSets({
      ...routing("Enabled"),
      azureMonitorProfile: { metrics: { enabled: false } },
      securityProfile: { workloadIdentity: { enabled: false } },
    });
    const output = await cdktf(1, "deploy infra", "contributor");
    const where = `--subscription ${MINIMAL.subscriptionId} --resource-group ${resourceGroup} --name ${name}`;
    for (const [verb, flags] of [
      ["upgrade", "--kubernetes-version 1.37"],
      ["update", "--disable-app-routing-istio"],
      ["mesh enable", "--revision asm-1-"],
      ["update", "--enable-gateway-api"],
      ["update", "--enable-oidc-issuer --enable-workload-identity"],
      ["update", "--enable-azure-monitor-metrics"],
      ["safeguards update", "--excluded-ns node-agents tools"],
    ]) {
      expect(output).toContain(`az aks ${verb} ${where} ${flags}`);
    }
    expect(sandbox.armChanges().filter(({ id }) => id.startsWith(`${sandbox.existingCluster}/`))).toEqual([]);
  });

  test("the Base SKU, another region, another revision, and a mesh without its CNI plugin", async () => {
    setFile({ location: "eastus2", cluster: { existing, istioRevisions: ["asm-1-31"] }, apps: { api } });
    await ownerSets({ ...routing("Disabled"), ...mesh("asm-1-30", "InitContainers") }, { sku: { name: "Base" } });
    const output = await cdktf(1, "deploy infra", "contributor");
    for (const lack of ["has the SKU Base", `is in ${location}`, "runs Istio asm-1-30", "without its CNI plugin"]) {
      expect(output).toContain(lack);
    }
  });

  test("nothing once the owner and the file have been put right, with no step between", async () => {
    setFile({ cluster: { existing, istioRevisions: ["asm-1-30"] }, apps: { api } });
    await ownerSets(mesh("asm-1-30"), { sku: { name: "Automatic" } });
    await cdktf(0, "deploy infra", "contributor");
  });

  test("what a later file asks for, and again at the next try", async () => {
    setFile({ cluster: { existing, istioRevisions: ["asm-1-30"] }, apps: withHost });
    expect(await cdktf(1, "deploy infra")).toContain("has no Gateway API");
    expect(await cdktf(1, "deploy infra")).toContain("has no Gateway API");
  });

  test("to make a cluster of its own in that one's place", async () => {
    setFile({ cluster: {} });
    // `cdktf deploy` can lose the end of a long plan, and the error with it.
    expect(await cdktf(1, "diff infra")).toContain("of an existing cluster cannot change");
    await cdktf(1, "deploy infra");
    expect(sandbox.armChanges().filter(({ id }) => id.endsWith("/aks-demo-dev"))).toEqual([]);
  });

  test("no teardown after a refusal", async () => {
    setFile({ cluster: { existing, istioRevisions: ["asm-1-30"] }, apps: withHost });
    await cdktf(0, "destroy infra");
    expect((await sandbox.arm("GET", groupIdOf(SHARED_CLUSTER, "rg-demo-dev"))).status).toBe(404);
  });
});

describe("software refuses", () => {
  inItsOwnSandbox();
  const plain = { apps: { api }, namespaces: unmeshed };
  const refusal = async (settings) => {
    setFile(settings);
    const contents = () => versionsOf("namespaces,secrets,crds,storageclasses,deployments", "--all-namespaces");
    const before = await contents();
    const output = await cdktf(1, "deploy software");
    expect(await contents()).toEqual(before);
    return output;
  };

  beforeAll(async () => {
    setFile(plain);
    await cdktf(0, "deploy infra");
    await cdktf(0, "deploy infra-access");
  });

  test("a meshed namespace where there is no mesh", async () => {
    expect(await kubectl("api-versions")).not.toMatch(/istio|gateway/);
    expect(await refusal({ apps: { api } })).toMatch(/az aks mesh enable .* namespaces\.shop\.mesh: false/);
  });

  test("another team's namespace", async () => {
    const settings = { apps: { api: { ...api, namespace: "billing" } }, namespaces: { billing: { mesh: false } } };
    expect(await refusal(settings)).toContain("Namespace billing exists");
  });

  test("their operator, wherever it runs, and their node pool", async () => {
    const pool = await sandbox.get(["nodepool", "default"]);
    for (const object of [...definitions(["Cluster"]), { ...pool, metadata: { name: "platform" } }]) {
      await kubectl("create -f -", object);
    }
    const output = await refusal({ ...plain, databases });
    expect(output).toContain("clusters.postgresql.cnpg.io exists");
    expect(output).toContain("NodePool platform exists");
  });

  test("a host where there is a mesh but no Gateway API", async () => {
    await ownerSets(mesh("asm-1-31"));
    expect(await kubectl("api-versions")).toContain("security.istio.io");
    expect(await refusal({ apps: withHost })).toContain("--enable-gateway-api");
  });

  test("a cluster that another environment is on", async () => {
    const metadata = { name: "theirs", annotations: { "drydock/environment": "demo/prod" } };
    await kubectl("create -f -", { apiVersion: "v1", kind: "Namespace", metadata });
    expect(await refusal(plain)).toContain("belongs to demo/prod");
  });
});

describe("the three layers", () => {
  inItsOwnSandbox();
  const LAYERS = { infra: "contributor", "infra-access": "security", software: "contributor" };
  const under = (type) => `${sandbox.existingCluster}/providers/Microsoft.${type}`;
  const list = async (path) => (await sandbox.arm("GET", path)).body.value;
  const inAzure = async () => ({
    cluster: (await sandbox.arm("GET", sandbox.existingCluster)).body,
    resources: await list(`${GROUP}/resources`),
    grants: await list(`${GROUP}/providers/Microsoft.Authorization/roleAssignments`),
    exemptions: await list(under("Authorization/policyExemptions")),
    associations: await list(under("Insights/dataCollectionRuleAssociations")),
    settings: await list(under("Insights/diagnosticSettings")),
  });
  const inCluster = async () => [
    ...(await versionsOf("deployments,pods,services,secrets,persistentvolumeclaims", "-n", "billing")),
    ...(await versionsOf("namespaces", "billing", "node-agents", "default")),
  ];
  let before;

  test("deploy, each with the least role, beside grants that they would have made", async () => {
    await ownerSets({ ...mesh("asm-1-31"), ...GATEWAY_API });
    before = { azure: await inAzure(), cluster: await inCluster() };
    setFile({
      access: { clusterAdmins: [...MINIMAL.access.clusterAdmins, { id: CALLERS.owner.id, type: "User" }] },
      registries: [`${GROUP}/providers/Microsoft.ContainerRegistry/registries/sharedimages`],
      safeguards: { excludedNamespaces: ["node-agents"] },
      alerts: { email: ["ops@example.com"] },
      logs: { audit: true },
      databases,
      apps: { api: { ...withHost.api, image: "sharedimages.azurecr.io/api:1.0", database: "main" } },
    });
    for (const [layer, as] of Object.entries(LAYERS)) await cdktf(0, `deploy ${layer}`, as);

    expect((await sandbox.get(["deployment", "api", "-n", "shop"])).status.readyReplicas).toBeGreaterThan(0);
    expect(await inCluster()).toEqual(before.cluster);
    const now = await inAzure();
    for (const kind of ["grants", "exemptions", "associations", "settings"]) {
      expect(now[kind]).toEqual(expect.arrayContaining(before.azure[kind]));
      expect(now[kind].length).toBeGreaterThan(before.azure[kind].length);
    }
  });

  test("have nothing left to change", async () => {
    for (const [layer, as] of Object.entries(LAYERS))
      expect(await cdktf(0, `diff ${layer}`, as)).toContain("No changes");
  });

  test("are destroyed, which keeps the database's volume and leaves Azure as it was", async () => {
    for (const [layer, as] of Object.entries(LAYERS).reverse()) await cdktf(0, `destroy ${layer}`, as);
    expect({ azure: await inAzure(), cluster: await inCluster() }).toEqual(before);
    expect(await kubectl("get persistentvolumeclaims,deployments,pods -n shop -o name")).toBe(
      "persistentvolumeclaim/main-1\n",
    );
  });
});

describe("a rehearsal", () => {
  const theirs = { cluster: { existing: { name: "theirs", resourceGroup: "rg-theirs" } }, gate: { settle: "1s" } };

  test("makes the cluster that the file names, and says what it assumed", async () => {
    const dns = { zone: "example.com", resourceGroup: "rg-theirs" };
    const dev = { ...theirs, dns, databases, apps: withHost, safeguards: { excludedNamespaces: ["agents"] } };
    const { code, output } = await drydock(project({ dev }), ["rehearse", "dev"]);
    expect(output).toMatch(/✓ nothing wrote to the existing cluster[^]*theirs was taken to be empty/);
    expect(code).toBe(0);
  });
});
