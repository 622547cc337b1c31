import { execFileSync } from "node:child_process";
import { appendFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { extract } from "tar";
import { loadEnvironment } from "../../lib/config/load";
import { clusterId } from "../../lib/model/names";
import { project, ROOT, scratch, write } from "../support/project";
import { startSandbox } from "../support/sandbox";
import { exits } from "./runs";

/** The first release, whose files and state every later one must open. */
const RELEASE = "dbced2a";

const folder = project({
  dev: {
    cluster: { maintenance: { day: "Sunday", start: "02:00" } },
    dns: { zone: "example.com", resourceGroup: "rg-dns" },
    databases: { main: { namespace: "shop", backup: true, parameters: { max_connections: "200" } } },
    apps: {
      api: { image: "example.com/api:1.0", database: "main", host: "api.example.com" },
      notes: { namespace: "shop", chart: "./notes" },
    },
  },
});
write(folder, "notes/Chart.yaml", "{ apiVersion: v2, name: notes, version: 1.0.0 }");
write(
  folder,
  "notes/templates/notes.yaml",
  '{ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": "notes" } }',
);

function buildRelease() {
  const checkout = scratch();
  const file = join(checkout, "release.tar");
  execFileSync("git", ["archive", "--output", file, RELEASE], { cwd: ROOT });
  extract({ file, cwd: checkout, sync: true });
  symlinkSync(join(ROOT, "node_modules"), join(checkout, "node_modules"));
  execFileSync("npm", ["run", "-s", "build"], { cwd: checkout });
  return join(checkout, "dist", "cli.js");
}

test("what the first release deployed is upgraded with nothing replaced, settles, and comes down", async () => {
  const released = buildRelease();
  const sandbox = await startSandbox(folder);
  const identities = async () => {
    const { body } = await sandbox.arm("GET", clusterId(loadEnvironment("dev", folder)));
    const kinds = "clusters.postgresql.cnpg.io,pvc,pv,nodepools,deployments,gateways,certificates,configmaps";
    const { items } = await sandbox.get([kinds, "-A"]);
    const objects = items.map(({ kind, metadata }) => `${kind} ${metadata.name} ${metadata.uid}`);
    return [`AKS ${body.properties.resourceUID}`, ...objects];
  };
  expect(await sandbox.exec([process.execPath, released, "up", "dev", "--yes"])).toMatchObject({ code: 0 });
  const before = await identities();
  expect(before.filter((line) => /^(AKS|Cluster|PersistentVolume(Claim)?) /.test(line))).toHaveLength(8);

  await exits(0, sandbox, "up dev --yes");
  expect(await identities()).toEqual(expect.arrayContaining(before));
  const [database] = (await sandbox.get(["clusters.postgresql.cnpg.io", "-A"])).items;
  expect(database.spec.primaryUpdateMethod).toBe("switchover");
  await exits(0, sandbox, "status dev");

  // The first release suggested this contact.
  appendFileSync(join(folder, "environments", "dev.yaml"), "ingress: { email: platform@example.com }\n");
  await exits(3, sandbox, "up dev --yes");
  await exits(0, sandbox, "down dev --yes");
});
