import { dirname } from "node:path";
import { clusterItems } from "../../lib/commands/status/cluster";
import { loadEnvironment } from "../../lib/config/load";
import { wantedVolumes } from "../../lib/inventory/data/volumes";
import { deployedBy, objectsIn } from "../../lib/inventory/deployed";
import { findDrift } from "../../lib/inventory/drift/drift";
import { Inventory } from "../../lib/inventory/inventory";
import { isDatabase } from "../../lib/runtime/cnpg";
import { withHelmMarks } from "../../lib/runtime/helm-marks";
import { applied } from "../deploy/applied";
import { DELIVERY } from "../support/argo";
import { recorder } from "../support/context";
import { serve, writeKubeconfig } from "../support/loopback";
import { project, scratch } from "../support/project";
import { synth } from "../support/synth";
import { image } from "./project";

function stackOf(settings) {
  const folder = project({ dev: settings });
  const { software } = synth({}, undefined, folder);
  return {
    ...software,
    environment: loadEnvironment("dev", folder),
    inventory: Inventory.read(dirname(software.file)),
  };
}
const apps = { api: image() };
const argo = stackOf({ delivery: DELIVERY, apps });
const [RELEASE, WAIT] = ["helm_release.app-api", "terraform_data.app-api_healthy"];

/** A cluster that holds the app's Application and Deployment, and the part of the state that says so. */
let live, server, resources;
beforeAll(async () => {
  const kinds = ["Application", "Deployment"].map((kind) => ({
    kind,
    name: `${kind.toLowerCase()}s`,
    namespaced: true,
  }));
  server = await serve(({ request: { method, url } }) => {
    if (method !== "GET") return { status: 403 };
    const [, resource] = /\/(\w+s)(\?|$)/.exec(url) ?? [];
    return { body: resource ? { items: live[resource] ?? [] } : { resources: kinds } };
  });
  const input = { kubeconfig: await writeKubeconfig(scratch(), { server: server.url }) };
  resources = applied(argo.json)
    .filter(({ address }) => [RELEASE, WAIT, "terraform_data.namespaces_access"].includes(address))
    .map((resource) => ({ ...resource, attributes: { ...resource.attributes, input } }));
});
afterAll(() => server.close());

beforeEach(() => {
  const { objects, delivered } = argo.values("app-api");
  const [commit, { revision }] = ["c".repeat(40), argo.task("app-api_healthy")];
  const source = { name: revision, repoURL: DELIVERY.repository, path: "gitops/dev/api", targetRevision: commit };
  const application = withHelmMarks({ name: "api", namespace: "shop" }, objects[0]);
  application.metadata.annotations["drydock/commit"] = commit;
  application.spec.source = source;
  application.status = {
    sync: { status: "Synced", revision: commit, comparedTo: { source } },
    health: { status: "Healthy" },
  };
  const counts = { replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 };
  const deployment = delivered.find(({ kind }) => kind === "Deployment");
  deployment.metadata.generation = 1;
  live = {
    applications: [application],
    deployments: [{ ...deployment, status: { observedGeneration: 1, ...counts } }],
  };
});

const drift = (inventory = argo.inventory) => findDrift(undefined, resources, inventory);

async function status() {
  const items = await clusterItems(argo.environment, deployedBy(resources, argo.inventory), recorder());
  return items.filter(({ section }) => /apps|drift/.test(section)).map(({ state, detail }) => `${state}: ${detail}`);
}

test("what Argo CD heals by itself is no drift", async () => {
  live.deployments[0].spec.template.spec.containers[0].image = "example.com/app:by-hand";
  expect(await drift()).toMatchObject({ drifted: [], replace: [], unchecked: [] });
  expect(await status()).toEqual([expect.stringMatching(/^healthy: .* \(held by Argo CD\)$/)]);
});

test("a status that is left from another revision is not health", async () => {
  live.applications[0].status.sync.comparedTo = { source: { name: "earlier" } };
  expect(await status()).toEqual([expect.stringMatching(/^unhealthy: Argo CD has not yet compared this revision/)]);
});

test("an Application that is pointed elsewhere has its wait run again", async () => {
  live.applications[0].spec.source.targetRevision = "main";
  expect(await drift()).toMatchObject({ objects: [], replace: [WAIT] });
});

test("self-heal and the finalizer are put back, and the source is left to the workflow", async () => {
  delete live.applications[0].metadata.finalizers;
  live.applications[0].spec.syncPolicy.automated.selfHeal = false;
  const [{ patch }] = (await drift()).objects;
  expect(patch.metadata.finalizers).toEqual(["resources-finalizer.argocd.argoproj.io"]);
  expect(patch.spec).toEqual({ syncPolicy: { automated: { selfHeal: true } } });
  expect(await status()).toContainEqual(expect.stringMatching(/^unhealthy: Application argocd\/api: .*selfHeal/));
});

test("a finalizer that a move back to Terraform has taken off stays off", async () => {
  delete live.applications[0].metadata.finalizers;
  expect((await drift()).objects).toHaveLength(1);
  expect((await drift(stackOf({ apps }).inventory)).objects).toEqual([]);
});

test("after a deployment that did not finish, status tells what runs now", async () => {
  const deployed = deployedBy(resources, argo.inventory);
  const items = await clusterItems(argo.environment, { ...deployed, waits: [] }, recorder());
  expect(items.find(({ name }) => name === "api").detail).toMatch(/did not finish; what runs now is .*2 of 2 pods/);
});

test("the guards on data see the same databases and disks under either engine", () => {
  const queue = image(1, { volumes: { "/data": "1Gi" } });
  const settings = { databases: { main: { namespace: "shop" } }, apps: { api: image(1, { database: "main" }), queue } };
  const guarded = ({ json }) => [...objectsIn(applied(json)).filter(isDatabase), ...wantedVolumes({ config: json })];
  const underArgo = guarded(stackOf({ ...settings, delivery: DELIVERY }));
  expect(underArgo).toMatchObject([{ metadata: { name: "main" } }, { app: "queue", path: "/data" }]);
  expect(underArgo).toEqual(guarded(stackOf(settings)));
});
