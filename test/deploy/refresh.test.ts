import { gzipSync } from "node:zlib";
import { areAsRecorded, mustRefresh } from "../../lib/commands/deploy/refresh";

const DEPLOYED = "2026-12-01T10:00:00.987654321+01:00";
const release = (namespace) => ({
  type: "helm_release",
  attributes: { name: "api", namespace, status: "deployed", metadata: { revision: 9, last_deployed: 1796115600 } },
});
const storageClass = {
  type: "kubernetes_storage_class_v1",
  attributes: { metadata: [{ name: "drydock-retain", resource_version: "308" }] },
};
const STATE = [release("shop"), release("blog"), storageClass, { type: "terraform_data", attributes: {} }];

function record(namespace, { name = "api", version = 9, status = "deployed", at = DEPLOYED } = {}) {
  const packed = gzipSync(JSON.stringify({ version, info: { status, last_deployed: at } })).toString("base64");
  return { metadata: { namespace, labels: { name, version: String(version) } }, data: { release: btoa(packed) } };
}

function compare(inShop, classes = [{ metadata: { resourceVersion: "308" } }]) {
  const list = async (path) =>
    path.includes("/shop/") ? inShop.map((each) => record("shop", each)) : [record("blog")];
  return areAsRecorded({ list, get: async () => classes[0] }, STATE);
}

test.each([
  ["is untouched", [{}], true],
  ["failed once, before", [{ version: 8, status: "failed" }, {}], true],
  ["stands beside somebody else's", [{}, { name: "other", version: 20 }], true],
  ["was uninstalled, though another namespace has its namesake", [], false],
  ["was upgraded or rolled back", [{ version: 10 }], false],
  ["has an upgrade that failed", [{}, { version: 10, status: "failed" }], false],
  ["is being uninstalled", [{ status: "uninstalling" }], false],
  ["was installed anew, up to the same revision", [{ at: "2026-12-02T09:00:00Z" }], false],
])("a release that %s", async (_name, records, same) => expect(await compare(records)).toBe(same));

test.each([
  ["edited", [{ metadata: { resourceVersion: "309" } }]],
  ["deleted", []],
])("a storage class that was %s", async (_name, classes) => expect(await compare([{}], classes)).toBe(false));

test("any other type is left to Terraform's refresh", () => {
  expect(mustRefresh(STATE)).toBe(false);
  expect(mustRefresh([...STATE, { type: "kubernetes_config_map_v1" }])).toBe(true);
});
