import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { resolveCloud } from "../../lib/clients/azure/cloud";
import { tenantIdOf } from "../../lib/clients/azure/tenant";
import { pull, pullCluster } from "../../lib/commands/pull/pull";
import { loadEnvironment, warningsOf } from "../../lib/config/load";
import { merge } from "../../sandbox/arm/protocol";
import { leaveInAzure } from "../../sandbox/existing/azure";
import { clusterIdOf, SHARED_CLUSTER } from "../../sandbox/existing/cluster";
import { CALLER, refusal } from "../support/azure-mock";
import { drydock } from "../support/cli";
import { serve } from "../support/loopback";
import { project, scratch, write } from "../support/project";
import { filesIn, readersAzure } from "./azure";

async function existing(settings = {}, change = {}) {
  const azure = await readersAzure();
  const made = await leaveInAzure(azure.store, { ...SHARED_CLUSTER, ...settings });
  azure.store.set(made.id, merge(made, change));
  const id = clusterIdOf({ ...SHARED_CLUSTER, ...settings });
  const start = (folder, name = "dev", typed = id) => pullCluster(name, typed, azure.context(folder));
  return Object.assign(azure, { id, start });
}

const written = (folder) => parse(readFileSync(join(folder, "environments/dev.yaml"), "utf8"));

test("a Reader in an empty folder gets a file that passes check, live/, and what the file does not say", async () => {
  const { id, env, context } = await existing();
  const folder = scratch();
  const { code, stdout, stderr } = await drydock(folder, ["pull", "dev", "--cluster", id], { env });
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining("next: `drydock init`") });
  expect(written(folder)).toEqual({
    project: "shared",
    location: "westus2",
    owner: "app",
    subscriptionId: SHARED_CLUSTER.subscriptionId,
    tenantId: SHARED_CLUSTER.tenantId,
    access: { clusterAdmins: [{ id: SHARED_CLUSTER.creator, type: "User" }] },
    cluster: { existing: { name: "Shared_AKS", resourceGroup: "Platform_Team" }, kubernetesVersion: "1.36" },
    safeguards: { excludedNamespaces: ["node-agents"] },
  });
  for (const line of [
    "pods 10.244.0.0/16",
    'role: "Azure Kubernetes Service RBAC Reader" for Group',
    "az aks mesh enable",
    "--enable-gateway-api",
    "Its workloads were not listed: that takes the roles",
  ]) {
    expect(stdout).toContain(line);
  }
  expect(stdout).not.toContain("RBAC Cluster Admin");
  // The rest of the owner's group is not the environment's.
  expect(readdirSync(join(folder, "live/dev/platform_team"))).toEqual(["containerservice.managedclusters"]);
  expect(await pull("dev", context(folder))).toMatchObject({ added: [], changed: [], removed: [] });
  expect(await drydock(folder, ["check"])).toMatchObject({ code: 0 });
});

test("the file's example works once its comment signs are taken away", async () => {
  const folder = scratch();
  await (await existing()).start(folder);
  const [head, example] = filesIn(folder)["environments/dev.yaml"].split(/^# What drydock is to run.*\n/m);
  write(folder, "environments/dev.yaml", head + example.replace(/^# /gm, ""));
  expect(loadEnvironment("dev", folder)).toMatchObject({
    databases: { main: {} },
    namespaces: { shop: { mesh: false } },
  });
});

test("takes the mesh, and those tags and exclusions that a file may hold; it lists the others", async () => {
  const tags = {
    Owner: "team@example.com",
    project: "Web Shop",
    cost: "007",
    note: "a: b # [ c ]",
    environment: "prod",
    token: "hunter2",
    "aks-managed-x": "1",
  };
  const settings = {
    istioRevisions: ["asm-1-31", "asm-1-30"],
    gatewayApi: true,
    excludedNamespaces: ["kube-system", "b", "a"],
  };
  const folder = scratch();
  const { lacks, notExpressed } = await (await existing(settings, { tags })).start(folder);
  const { owner, cluster, safeguards, tags: taken } = loadEnvironment("dev", folder);
  expect([owner, taken]).toEqual(["team@example.com", { cost: "007", note: "a: b # [ c ]" }]);
  expect([cluster.istioRevisions, safeguards.excludedNamespaces]).toEqual([
    ["asm-1-30", "asm-1-31"],
    ["a", "b"],
  ]);
  expect(notExpressed).toEqual(
    expect.arrayContaining(["tags: aks-managed-x, environment, project, token", "Safeguards exclusions: kube-system"]),
  );
  expect([lacks, warningsOf(["dev"], folder)]).toEqual([[], []]);
  expect(JSON.stringify(filesIn(folder))).not.toContain("hunter2");
});

test.each([
  ["the other environments'", {}, () => project({ prod: {} }), "demo"],
  [
    "another, where that would make the owner's group ours",
    { resourceGroup: "RG-demo-dev" },
    () => project({ prod: {} }),
    "shared",
  ],
  ["its own, where the cluster's name cannot be one", { name: "1st" }, scratch, "drydock"],
])("the project is %s", async (_name, settings, makeFolder, name) => {
  const folder = makeFolder();
  await (await existing(settings)).start(folder);
  expect(loadEnvironment("dev", folder).project).toBe(name);
});

test("names the caller, and says so, where the only admin holds one namespace", async () => {
  const { store, id, start } = await existing();
  const creators = store
    .list("Microsoft.Authorization/roleAssignments", id)
    .find(({ properties }) => properties.principalType === "User");
  store.set(creators.id, merge(creators, { properties: { scope: `${id}/namespaces/billing` } }));
  const folder = scratch();
  const { warnings, notExpressed } = await start(folder);
  expect(written(folder).access.clusterAdmins).toMatchObject([{ id: CALLER }]);
  expect(warnings).toEqual([expect.stringContaining("names the caller")]);
  expect(notExpressed).toContainEqual(expect.stringMatching(/Cluster Admin.* in namespaces\/billing$/));
});

test("needs no role beyond the cluster", async () => {
  const azure = await existing();
  azure.instead = (path) =>
    path.startsWith("/subscriptions") && !path.toLowerCase().startsWith(azure.id.toLowerCase())
      ? refusal(403, "AuthorizationFailed")
      : undefined;
  const { added, unread } = await azure.start(scratch());
  expect(added).toContain("live/dev/platform_team/containerservice.managedclusters/shared_aks.json");
  expect(unread).toEqual([expect.stringContaining("rg-shared-dev")]);
});

test.each([
  ["as az prints it", (id) => `"${id}"\r\n`],
  ["in lower case", (id) => `${id.toLowerCase()}/`],
  ["as Git Bash hands it on", (id) => `C:/Program Files/Git${id}`],
])("takes an id %s", async (_name, typed) => {
  const [{ id, start }, folder] = [await existing(), scratch()];
  await start(folder, "dev", typed(id));
  expect(written(folder).cluster.existing).toEqual({ name: "Shared_AKS", resourceGroup: "Platform_Team" });
});

test.each([
  ["an environment that exists", { name: "prod" }, "already exists, and is left as it is"],
  ["the name of a stack", { name: "prod-infra" }, "the name of the other's stack"],
  ["a name that is a path", { name: "../x" }, 'the environment "../x"'],
  ["a name for an id", { typed: () => "Shared_AKS" }, "is not a cluster's id"],
  ["a cluster that is not there", { typed: (id) => `${id}2` }, /no cluster[^]*--subscription \S+ --query "\[\]/],
  ["the Base SKU", { change: { sku: { name: "Base" } } }, "--sku automatic"],
  ["a closed cluster", { broken: /Shared_AKS$/, status: 403 }, "ask for the role Reader"],
  ["a read that fails late", { broken: /ResourceGraph/, status: 400 }, "nothing was written"],
])("writes nothing for %s", async (_name, { name, typed = String, change, broken, status }, message) => {
  const azure = await existing({}, change);
  azure.instead = (path) => (broken?.test(path) ? refusal(status, "Refused") : undefined);
  const folder = project({ prod: {} });
  const before = filesIn(folder);
  await expect(azure.start(folder, name, typed(azure.id))).rejects.toThrow(message);
  expect(filesIn(folder)).toEqual(before);
});

test.each([
  ["an empty folder", scratch],
  ["a project with other environments", () => project({ prod: {} })],
])("a first pull without --cluster names that flag, in %s", async (_name, folder) => {
  const { context } = await existing();
  await expect(async () => pull("dev", context(folder()))).rejects.toThrow("`drydock pull dev --cluster ID`");
});

test("warns if the file names a cluster that Azure does not have", async () => {
  const { start, context } = await existing();
  const folder = scratch();
  const { file } = await start(folder);
  expect((await pull("dev", context(folder))).warnings).toEqual([]);
  write(folder, file, readFileSync(join(folder, file), "utf8").replace("Shared_AKS", "Sharde_AKS"));
  expect((await pull("dev", context(folder))).warnings).toEqual([expect.stringMatching(/no cluster \S+Sharde_AKS/)]);
});

test("warns if another of the folder's files names the cluster, whatever state the others are in", async () => {
  const { start } = await existing();
  const folder = scratch();
  write(folder, "environments/draft.yaml", "apps: [");
  expect((await start(folder, "dev")).warnings).toEqual([]);
  expect((await start(folder, "stage")).warnings).toEqual([expect.stringContaining("environments/dev.yaml names")]);
});

test("without ARM_TENANT_ID, the tenant is the one that ARM asks a token of", async () => {
  const server = await serve(({ request, response }) => {
    if (request.url.startsWith("/metadata"))
      return { body: { resourceManager: server.url, authentication: { loginEndpoint: server.url } } };
    if (!request.url.startsWith("/subscriptions/known?")) return refusal(404, "SubscriptionNotFound");
    response.setHeader("www-authenticate", `Bearer authorization_uri="${server.url}/${CALLER}", error="invalid_token"`);
    return refusal(401, "AuthenticationFailed");
  });
  const cloud = resolveCloud({ ARM_METADATA_HOSTNAME: `127.0.0.1:${server.port}` });
  try {
    expect(await tenantIdOf("known", cloud)).toBe(CALLER);
    await expect(tenantIdOf("other", cloud)).rejects.toThrow("set ARM_TENANT_ID");
  } finally {
    server.close();
  }
});
