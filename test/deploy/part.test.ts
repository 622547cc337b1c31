import { dirname } from "node:path";
import { neededBy } from "../../lib/commands/deploy/part";
import { Inventory } from "../../lib/inventory/inventory";
import { synth } from "../support/synth";

const app = (settings = {}) => ({ namespace: "shop", image: "example.com/app:1", ...settings });
const apps = { queue: app(), api: app({ dependsOn: ["queue"] }), worker: app({ identity: true }) };
const { file, json } = synth({ apps }).software;
const partOf = (name) => neededBy([name], json, Inventory.read(dirname(file)));

test("a part has what its app comes after, and no other app or lookup", () => {
  const { resource, data } = partOf("api");
  expect(Object.keys(resource.helm_release).filter((name) => name.startsWith("app-"))).toEqual([
    "app-api",
    "app-queue",
  ]);
  expect(Object.keys(data)).toEqual(["azurerm_kubernetes_cluster"]);
});
