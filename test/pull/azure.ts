import { readdirSync, readFileSync } from "node:fs";
import { globalAgent } from "node:https";
import { join, relative } from "node:path";
import { resolveCloud } from "../../lib/clients/azure/cloud";
import { ResourceManager } from "../../sandbox/arm/resource-manager";
import { Store } from "../../sandbox/arm/store";
import { mockAzure } from "../support/azure-mock";
import { certificate } from "../support/loopback";
import { MINIMAL } from "../support/project";

beforeAll(async () => (globalAgent.options.ca = (await certificate()).cert));
afterAll(() => delete globalAgent.options.ca);

/** The sandbox's Resource Manager, as a Reader sees it. `azure.instead(path, query)` may answer in its place. */
export async function readersAzure() {
  const store = new Store();
  const arm = new ResourceManager(store);
  const azure = { store, instead: () => undefined };
  const { variables, calls, url } = await mockAzure(async ({ method, path, body, response, origin }) => {
    const query = new URL(response.req.url, origin).searchParams;
    const request = { caller: "reader", tenantId: MINIMAL.tenantId, method, path: decodeURIComponent(path), query };
    const answer = azure.instead(request.path, query) ?? (await arm.handle({ ...request, body: body || {} }));
    const { nextLink } = answer.body ?? {};
    return nextLink ? { body: { ...answer.body, nextLink: origin + nextLink } } : answer;
  });
  const env = { ...variables, ARM_TENANT_ID: MINIMAL.tenantId };
  const context = (projectDirectory) => ({ projectDirectory, cloud: resolveCloud(env) });
  return Object.assign(azure, { calls, url, env, context });
}

/** The text of every file below a folder, by its path from there. */
export function filesIn(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries.map(({ parentPath, name }) => join(parentPath, name)).sort();
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, "utf8")]));
}
