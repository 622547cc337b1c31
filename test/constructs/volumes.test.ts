import { Token } from "cdktf";
import { volumesOf } from "../../constructs/kubernetes/volumes";
import { wantedVolumes } from "../../lib/inventory/data/volumes";
import { volumeTitle } from "../../lib/model/volumes";
import { synth, synthOwn } from "../support/synth";

const app = (volumes) => ({ namespace: "shop", image: "example.com/queue:1", volumes });
const templatesOf = (volumes) =>
  synth({ apps: { queue: app(volumes) } }).software.object("StatefulSet").spec.volumeClaimTemplates;

test("a claim is named by its path alone, since another name would be an empty disk", () => {
  const data = {
    metadata: {
      name: "disk-bd47413b5c",
      labels: { "drydock/app": "queue" },
      annotations: { "drydock/mount-path": "/data" },
    },
    spec: {
      accessModes: ["ReadWriteOnce"],
      storageClassName: "drydock-retain",
      resources: { requests: { storage: "8Gi" } },
    },
  };
  expect(templatesOf({ "/data": "8Gi" })).toEqual([data]);
  expect(templatesOf({ "/logs": "1Gi", "/a": "1Gi", "/data": "8Gi" })[1]).toEqual(data);
});

test("each release waits for one guard over every app's volumes, and `protect` locks each", () => {
  const { software } = synth({
    protect: true,
    apps: { queue: app({ "/data": "8Gi" }), cache: app({ "/${a} b": "1Gi" }) },
  });
  expect(software.upstream("helm_release.app-queue")).toEqual(
    expect.arrayContaining([
      "terraform_data.app-queue_volumes",
      "terraform_data.data_keep-volumes",
      "kubernetes_storage_class_v1.data_storage",
    ]),
  );
  const titles = ["shop/cache:/$%7Ba%7D%20b", "shop/queue:/data"];
  expect(software.task("data_keep-volumes").volumes).toBe(titles.join(" "));
  expect(wantedVolumes({ config: software.json }).map(volumeTitle)).toEqual(titles);
  expect(Object.keys(software.block("terraform_data.data_protected").for_each)).toContain("shop/disk-bd47413b5c-queue");
});

test.each([
  [{ "/data": Token.asString({ known: "later" }) }, "only Terraform knows"],
  [{ data: "8Gi" }, '"data: 8Gi" is no volume'],
  [{ "/data": "8GB" }, '"/data: 8GB" is no volume'],
])("in TypeScript, %j is refused", (volumes, message) => {
  expect(() => synthOwn((stack) => volumesOf(stack, { name: "queue", namespace: "shop", volumes }))).toThrow(message);
});
