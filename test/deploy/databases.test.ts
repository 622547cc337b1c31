import { restoresFrom } from "../../lib/commands/deploy/data/deletion";
import { loadEnvironment } from "../../lib/config/load";
import { describeRemain, findRemains } from "../../lib/inventory/data/remains";
import { findSpareDisks } from "../../lib/inventory/data/spare-disks";
import { wantedDatabases } from "../../lib/inventory/stack-json";
import { keyOf } from "../../lib/runtime/cnpg";
import { project } from "../support/project";
import { synth } from "../support/synth";

test("a stack's databases are known by what its releases hold, not by their names", () => {
  const apps = { "db-admin": { namespace: "shop", image: "example.com/admin:1" } };
  const { json } = synth({ apps, databases: { main: { namespace: "shop" } } }).software;
  expect(wantedDatabases({ config: json }).map(keyOf)).toEqual(["shop/main"]);
});

test("a disk is spare once its claim is gone, going, or made anew, unless it is being deleted or is not a database's", async () => {
  const volume = (uid, spec = {}) => ({
    metadata: { name: `pv-${uid}` },
    spec: {
      storageClassName: "drydock-retain",
      persistentVolumeReclaimPolicy: "Retain",
      claimRef: { namespace: "shop", name: uid, uid },
      ...spec,
    },
  });
  const lists = {
    "/api/v1/persistentvolumes": [
      ...["used", "gone", "going", "remade"].map((uid) => volume(uid)),
      volume("deleted", { persistentVolumeReclaimPolicy: "Delete" }),
      volume("other", { storageClassName: "default" }),
    ],
    "/api/v1/persistentvolumeclaims": [
      { metadata: { uid: "used" } },
      { metadata: { uid: "going", deletionTimestamp: "now" } },
      { metadata: { name: "remade", uid: "new" } },
    ],
  };
  const disks = await findSpareDisks({ list: async (path) => lists[path] ?? [] });
  expect(disks.map(({ claim }) => claim)).toEqual(["shop/gone", "shop/going", "shop/remade"]);
  expect(disks[0].next).toContain("kubectl patch pv pv-gone");
});

test("only the named database's claims and volumes are found, and none in the namespace that it has moved to", async () => {
  const claim = (name, namespace = "shop", storageClassName = "drydock-retain") => ({
    kind: "PersistentVolumeClaim",
    metadata: { name, namespace },
    spec: { storageClassName },
  });
  const claims = [
    claim("main-1"),
    claim("main-1-1"),
    claim("domain-1"),
    claim("main-1", "store"),
    claim("main-2", "shop", "default"),
  ];
  const volumes = claims.map(({ metadata, spec }, index) => ({
    kind: "PersistentVolume",
    metadata: { name: `pv${index}` },
    spec: { ...spec, claimRef: metadata, csi: { volumeHandle: `disk${index}` } },
  }));
  const lists = { "/api/v1/persistentvolumeclaims": claims, "/api/v1/persistentvolumes": volumes };
  const remains = await findRemains({ list: async (path) => lists[path] ?? [] }, { name: "main", spare: "store" });
  expect(remains.map(describeRemain)).toEqual([
    "PersistentVolumeClaim shop/main-1",
    "PersistentVolume pv0, with its disk disk0",
  ]);
});

test("a restore in any environment of the project counts as a reader of the backups", () => {
  const restoring = (restore) => ({ databases: { copy: { namespace: "shop", restore } } });
  const folder = project({
    prod: {},
    dev: restoring({ environment: "prod", database: "main" }),
    test: restoring({ environment: "dev", database: "main" }),
  });
  const prod = loadEnvironment("prod", folder);
  expect(restoresFrom(folder, prod, "main")).toEqual(["databases.copy.restore in dev"]);
  expect(restoresFrom(folder, prod, "other")).toEqual([]);
});
