import { leftOverSecrets } from "../../lib/commands/status/secrets";
import { clean } from "../config/support";

const environment = clean(`
secrets: { kept: { namespaces: [shop], keys: { a: b } } }
databases: { main: { namespace: data, databases: [orders] } }`);
const copy = (name, namespace) => ({ metadata: { namespace, labels: { "drydock/secret": name } } });
const deployed = { waits: [{ task: { kind: "secret", secrets: [{ name: "in-typescript" }] } }] };

test("only a secret that neither the file nor the state has is noted, once", async () => {
  const live = [
    ...["kept", "main-orders", "in-typescript", "gone", "gone"].map((name) => copy(name, "shop")),
    copy("gone", "data"),
  ];
  expect(await leftOverSecrets({ list: async () => live }, environment, deployed)).toEqual([
    {
      section: "secrets",
      name: "gone",
      state: "note",
      detail: "not in the file, and kept in shop, data",
      next: expect.stringContaining("-l drydock/secret=gone"),
    },
  ]);
});

test("a reader who may not list Secrets is told nothing", async () => {
  expect(await leftOverSecrets({ list: () => Promise.reject(new Error("403")) }, environment, deployed)).toEqual([]);
});
