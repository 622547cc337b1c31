import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pull } from "../../lib/commands/pull/pull";
import { assignmentName } from "../../lib/inventory/grants/left-over";
import { grantMark } from "../../lib/model/marks";
import { refusal } from "../support/azure-mock";
import { drydock } from "../support/cli";
import { MINIMAL, project, scratch, write } from "../support/project";
import { filesIn, readersAzure } from "./azure";

const SUBSCRIPTION = `/subscriptions/${MINIMAL.subscriptionId}`;
const GROUP = `${SUBSCRIPTION}/resourceGroups/rg-demo-dev`;
const BACKUPS = `${SUBSCRIPTION}/resourceGroups/rgb-demo-dev`;
const CLUSTER = `${GROUP}/providers/Microsoft.ContainerService/managedClusters/aks-demo-dev`;
const ACCOUNT = `${BACKUPS}/providers/Microsoft.Storage/storageAccounts/st`;
const CACHE = `${GROUP}/providers/Microsoft.Cache/redis/cache`;
const REGISTRY = `${SUBSCRIPTION}/resourceGroups/Shared/providers/Microsoft.ContainerRegistry/registries/images`;
const identity = (name) => `${GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/${name}`;
const guid = (number) => `11111111-1111-1111-1111-${String(number).padStart(12, "0")}`;
const assignment = (scope, name) => `${scope}/providers/Microsoft.Authorization/roleAssignments/${name}`;
const OUR_GRANT = assignment(REGISTRY, assignmentName(REGISTRY, "AcrPull", guid(1)));

const IN_GROUP = "live/dev/rg-demo-dev";
const CLUSTER_FILE = `${IN_GROUP}/containerservice.managedclusters/aks-demo-dev.json`;
const CACHE_FILE = `${IN_GROUP}/cache.redis/cache.json`;

function grant(scope, description = null) {
  const roleDefinitionId = `${SUBSCRIPTION}/providers/Microsoft.Authorization/roleDefinitions/7f951dda-4ed3-4680-a7ca-43fe172d538d`;
  return {
    properties: { scope, roleDefinitionId, principalId: guid(1), description, createdOn: "2026-01-01T00:00:00Z" },
  };
}

const located = { location: "eastus2" };
const OURS = {
  [GROUP]: located,
  [CLUSTER]: { ...located, properties: { kubernetesVersion: "1.36.2" } },
  [`${CLUSTER}/maintenanceConfigurations/default`]: {},
  [`${CLUSTER}/providers/Microsoft.ContainerService/deploymentSafeguards/default`]: {},
  [`${CLUSTER}/providers/Microsoft.Insights/diagnosticSettings/audit`]: {},
  [`${CLUSTER}/providers/Microsoft.Authorization/policyExemptions/probes`]: {},
  [`${GROUP}/providers/Microsoft.Authorization/locks/keep`]: {},
  [assignment(CLUSTER, guid(2))]: grant(CLUSTER),
  // More than a page of them.
  ...Object.fromEntries([..."abcdef"].map((name) => [identity(name), located])),
  [`${identity("f")}/federatedIdentityCredentials/app`]: {},
  [CACHE]: located,
  [BACKUPS]: located,
  [ACCOUNT]: located,
  [`${ACCOUNT}/blobServices/default`]: {},
  [`${ACCOUNT}/blobServices/default/containers/db-main`]: {},
  [OUR_GRANT]: grant(REGISTRY, `Pulls ${grantMark({ ...MINIMAL, name: "dev" })}`),
};
const OTHERS = {
  [assignment(SUBSCRIPTION, guid(3))]: grant(SUBSCRIPTION),
  [assignment(REGISTRY, guid(4))]: grant(REGISTRY),
  [`${GROUP}-2`]: located,
  [`${GROUP}/providers/Microsoft.Resources/deployments/attempt`]: {},
};

const redis = (...apiVersions) => ({ body: { resourceTypes: [{ resourceType: "Redis", apiVersions }] } });

async function deployed(resources = Object.entries({ ...OURS, ...OTHERS })) {
  const azure = await readersAzure();
  for (const [id, body] of resources) azure.store.set(id, body);
  const answerWith = (instead = () => undefined) => {
    azure.instead = (path, query) =>
      instead(path, query) ?? (path === "/providers/microsoft.cache" ? redis("2024-11-01") : undefined);
  };
  answerWith();
  const folder = project();
  return { ...azure, answerWith, folder, run: () => pull("dev", azure.context(folder)) };
}

test("writes one file for each resource of the environment, and none for what is not its own", async () => {
  const { run, folder, calls } = await deployed();
  const { added, unread } = await run();
  const pulled = added.map((file) => JSON.parse(readFileSync(join(folder, file), "utf8")));
  expect(pulled.map(({ id }) => id.toLowerCase()).sort()).toEqual(
    Object.keys(OURS)
      .map((id) => id.toLowerCase())
      .sort(),
  );
  expect(added).toEqual(expect.arrayContaining([`${IN_GROUP}.json`, CLUSTER_FILE, CACHE_FILE]));
  expect(pulled.find(({ id }) => id === OUR_GRANT).roleName).toBe("AcrPull");
  expect(unread).toEqual([]);
  expect(calls.filter((call) => !call.startsWith("GET"))).toEqual([
    "POST /providers/Microsoft.ResourceGraph/resources",
  ]);
});

test("gives the same bytes in whichever order Azure lists, and then shows only what somebody changed", async () => {
  const [{ run, folder, store }, other] = await Promise.all([deployed(), deployed(Object.entries(OURS).reverse())]);
  await Promise.all([run(), other.run()]);
  expect(filesIn(other.folder)).toEqual(filesIn(folder));

  store.set(CLUSTER, { ...located, eTag: "new", properties: { kubernetesVersion: "1.36.3" } });
  store.set(CACHE, { ...located, tags: { by: "hand" } });
  store.delete(identity("f"));
  const gone = `${IN_GROUP}/managedidentity.userassignedidentities/f`;
  expect(await run()).toMatchObject({
    added: [],
    changed: [CACHE_FILE],
    removed: [`${gone}.json`, `${gone}/federatedidentitycredentials/app.json`],
  });
  expect(existsSync(join(folder, gone))).toBe(false);
});

test("writes nothing, whichever request fails", async () => {
  const { run, folder, calls, store, answerWith } = await deployed();
  await run();
  const [before, paths] = [filesIn(folder), new Set(calls.map((call) => call.replace(/^\w+ /, "")))];
  store.set(GROUP, { ...located, tags: { by: "hand" } });
  const breaks = [...[...paths].map((broken) => (path) => path === broken), (_path, query) => query.has("$skiptoken")];
  for (const isBroken of breaks) {
    answerWith((path, query) => (isBroken(path, query) ? refusal(400, "Broken") : undefined));
    await expect(run()).rejects.toThrow("400 Broken; nothing was written");
  }
  expect(filesIn(folder)).toEqual(before);
});

describe("a file goes only when its resource has", () => {
  test("not when a list lags behind", async () => {
    const { run, answerWith } = await deployed();
    await run();
    answerWith((path) => (/\/resources$|Assignments$/.test(path) ? { body: { value: [], data: [] } } : undefined));
    expect(await run()).toMatchObject({ removed: [], changed: [] });
  });

  test("not when the caller may no longer look", async () => {
    const { run, answerWith, folder } = await deployed();
    const closed = (path) => (path.startsWith(BACKUPS) ? refusal(403, "AuthorizationFailed") : undefined);
    answerWith(closed);
    expect((await run()).unread).toEqual([expect.stringContaining("rgb-demo-dev")]);
    answerWith();
    await run();
    const before = filesIn(folder);
    answerWith(closed);
    await expect(run()).rejects.toThrow("which an earlier pull found; nothing was written");
    expect(filesIn(folder)).toEqual(before);
  });

  test("not when Azure does not know the subscription", async () => {
    const { run, answerWith } = await deployed();
    await run();
    answerWith((path) => (path.startsWith(SUBSCRIPTION) ? refusal(404, "SubscriptionNotFound") : undefined));
    await expect(run()).rejects.toThrow("Azure knows no subscription");
  });

  test("and all of them after down, but for the user's own", async () => {
    const { run, folder, store } = await deployed();
    await run();
    const own = {
      "README.md": "Ours",
      "rg-demo-dev/notes.json": '{ "id": 7 }',
      "rg-demo-dev/cache.redis/cache.old.json": readFileSync(join(folder, CACHE_FILE), "utf8"),
    };
    for (const [path, text] of Object.entries(own)) write(folder, `live/dev/${path}`, text);
    for (const id of [GROUP, BACKUPS, OUR_GRANT]) store.delete(id);
    await run();
    expect(filesIn(join(folder, "live/dev"))).toEqual(own);
  });
});

test.each([
  ["a file of the user's", CLUSTER_FILE, (folder, path) => write(folder, path, "{}")],
  ["a file in a folder's place", IN_GROUP, (folder, path) => write(folder, path, "")],
  ["a file called live", "live", (folder, path) => write(folder, path, "")],
  [
    "a link",
    IN_GROUP,
    (folder, path) => (write(folder, "live/dev/.keep", ""), symlinkSync(scratch(), join(folder, path))),
  ],
])("refuses to write over or through %s", async (_name, path, make) => {
  const { run, folder } = await deployed();
  make(folder, path);
  const before = filesIn(folder);
  await expect(run()).rejects.toMatchObject({ details: [path], exitCode: 3 });
  expect(filesIn(folder)).toEqual(before);
});

test("line endings that Git has changed are no difference", async () => {
  const { run, folder } = await deployed();
  await run();
  write(folder, CLUSTER_FILE, readFileSync(join(folder, CLUSTER_FILE), "utf8").replaceAll("\n", "\r\n"));
  expect(await run()).toMatchObject({ added: [], changed: [] });
});

test("reads another type in the newest stable version that its region has, and stays with that one", async () => {
  const { run, folder, answerWith } = await deployed();
  const offer = (...versions) =>
    answerWith((path, query) => {
      if (path === "/providers/microsoft.cache") return redis(...versions);
      return query.get("api-version") === "2026-06-01" ? refusal(400, "NoRegisteredProviderFound") : undefined;
    });
  const used = async () => (await run(), JSON.parse(readFileSync(join(folder, CACHE_FILE), "utf8")).apiVersion);
  offer("2023-01-01", "2026-09-01-preview", "2026-06-01", "2024-11-01");
  expect(await used()).toBe("2024-11-01");
  offer("2026-10-01", "2024-11-01");
  expect(await used()).toBe("2024-11-01");
  rmSync(join(folder, CACHE_FILE));
  expect(await used()).toBe("2026-10-01");
});

test("a provider that was never registered has no extensions", async () => {
  const { run, answerWith } = await deployed();
  answerWith((path) =>
    path.includes("KubernetesConfiguration") ? refusal(409, "MissingSubscriptionRegistration") : undefined,
  );
  expect((await run()).added).toContain(CLUSTER_FILE);
});

test("the command names each file that changed, and makes no folder for what is not deployed", async () => {
  const { folder, env, store } = await deployed([]);
  const command = () => drydock(folder, ["pull", "dev"], { env });
  expect(await command()).toMatchObject({ code: 0, output: expect.stringContaining("Azure has nothing of dev") });
  expect(existsSync(join(folder, "live"))).toBe(false);
  store.set(GROUP, located);
  expect(await command()).toMatchObject({
    code: 0,
    output: `added   ${IN_GROUP}.json\nlive/dev: 1 resource; 1 added\n`,
  });
});
