import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { run } from "../support/cli";
import { ROOT, scratch, write } from "../support/project";

const folder = scratch();
const env = { ...process.env, CHECKPOINT_DISABLE: "1", DISABLE_VERSION_CHECK: "1" };

async function succeeds(command, cwd = folder) {
  const { code, output, stdout } = await run(command, [], { cwd, env, shell: true });
  if (code !== 0) throw new Error(`${command} exited with ${code}:\n${output}`);
  return stdout.trim();
}

beforeAll(async () => {
  await succeeds(`npm pack --pack-destination "${folder}"`, ROOT);
  write(folder, "package.json", '{ "private": true, "type": "module" }');
  await succeeds(
    `npm install --prefer-offline --ignore-scripts ./${readdirSync(folder).find((file) => file.endsWith(".tgz"))}`,
  );
});

test("in an empty folder, init leaves what drydock and cdktf both need", async () => {
  expect((await succeeds("npx drydock init dev")).split("\n")).toEqual([
    "environments/dev.yaml",
    "cdktf.json",
    "main.cjs",
    ".gitignore",
  ]);
  await succeeds("npx drydock check");
  await succeeds("npx cdktf synth");
  expect(readdirSync(join(folder, "cdktf.out", "stacks"))).toEqual(["dev-infra", "dev-infra-access", "dev-software"]);
});

test("the installed package rehearses that file from end to end, on OpenTofu", async () => {
  const options = { cwd: folder, env: { ...env, TERRAFORM_BINARY_NAME: "tofu" } };
  const { code, stdout, stderr } = await run("npx", ["drydock", "rehearse", "dev", "--json"], options);
  expect([code, stderr]).toEqual([0, expect.stringMatching(/gate: waiting[^]*gate: passed[^]*second plan is empty/)]);
  expect(stderr).toMatch(/✓ main +3 of 3 instances ready/);
  expect(stderr).toMatch(/Not proven[^]*managedClusters[^]*chart +cloudnative-pg[^]*Cluster \w+\/main[^]*✓ rehearsed/);
  expect(JSON.parse(stdout).standIns).toContainEqual(
    expect.objectContaining({ where: "chart", type: "cloudnative-pg", treatment: "imitated" }),
  );
  expect(JSON.parse(stdout).steps.map(({ command }) => command.split(" ")[1])).toEqual([
    "up",
    "plan",
    "status",
    "down",
  ]);
});

test("CommonJS and ES modules see the same exports, each of which is a promise", async () => {
  const names = (flag, load) => succeeds(`node ${flag} -e "console.log(Object.keys(${load}).sort().join(' '))"`);
  const required = await names("--input-type=commonjs", "require('aks-drydock')");
  const imported = await names("--input-type=module", "await import('aks-drydock')");
  expect(imported.split(" ")).toEqual(expect.arrayContaining(required.split(" ")));
  expect(required).toBe(
    "AksAutomatic AzureProvider BackupStorage BarmanPlugin CertManager Chart ClusterRoles CnpgOperator DataKeeper " +
      "ExternalDns ExternalSecrets Grafana ImageApp ImageJob Ingress KeyVault Manifests ManifestsApp Monitoring " +
      "Namespaces NapPool PolicyGate Postgres ProbeExemption RoleGrant SafeguardsExclusions Secret StrictMtls " +
      "VaultAccess WorkloadIdentity addEnvironment azureNames loadEnvironment runApp",
  );
});

test("the examples pass the type checker in both module systems, and a wrong prop does not", async () => {
  cpSync(join(ROOT, "examples", "own-app", "main.ts"), join(folder, "own.mts"));
  cpSync(join(ROOT, "examples", "extra-resource", "main.ts"), join(folder, "extra.cts"));
  cpSync(join(ROOT, "examples", "store", "main.ts"), join(folder, "store.cts"));
  const wrong = 'import type { NapPoolProps } from "aks-drydock";\nexport const vcpus: NapPoolProps["vcpus"] = "4";\n';
  for (const ending of ["mts", "cts"]) write(folder, `wrong.${ending}`, wrong);
  const tsc = [require.resolve("typescript/bin/tsc"), "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"];
  const { stdout } = await run(
    process.execPath,
    [...tsc, "own.mts", "extra.cts", "store.cts", "wrong.mts", "wrong.cts"],
    {
      cwd: folder,
    },
  );
  expect(stdout.trim().split("\n")).toEqual([
    expect.stringMatching(/^wrong.cts.*TS2322/),
    expect.stringMatching(/^wrong.mts.*TS2322/),
  ]);
});
