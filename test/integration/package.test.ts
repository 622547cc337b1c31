import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import { run } from "../support/cli";
import { deadLinks } from "../support/links";
import { ROOT, scratch, write } from "../support/project";

const folder = scratch();
const env = { ...process.env, CHECKPOINT_DISABLE: "1", DISABLE_VERSION_CHECK: "1", CI: "true" };
const read = (file) => readFileSync(join(folder, file), "utf8");

function shell(command, cwd = folder, variables = {}) {
  return run(command, [], { cwd, env: { ...env, ...variables }, shell: true });
}

async function succeeds(command, cwd, variables) {
  const { code, output, stdout } = await shell(command, cwd, variables);
  if (code !== 0) throw new Error(`${command} exited with ${code}:\n${output}`);
  return stdout.trim();
}

beforeAll(async () => {
  await succeeds(`npm pack --pack-destination "${folder}"`, ROOT);
  await succeeds("npm init --yes && npm pkg set type=module");
  await succeeds(
    `npm install --prefer-offline --ignore-scripts ./${readdirSync(folder).find((file) => file.endsWith(".tgz"))}`,
  );
});

test("after npm install, init leaves what drydock, cdktf and npm test need", async () => {
  await succeeds(
    "git init -q && git config user.name t && git config user.email t@example.com && git commit -q --allow-empty -m start",
  );
  expect((await succeeds("npx drydock init dev")).split("\n")).toEqual(
    expect.arrayContaining(["environments/dev.yaml", "cdktf.json", "main.ts", "azure.yaml", "package.json"]),
  );
  await succeeds("npx cdktf synth");
  expect(readdirSync(join(folder, "cdktf.out", "stacks"))).toEqual(["dev-infra", "dev-infra-access", "dev-software"]);
  expect(read("cdktf.out/stacks/dev-infra/arm/azurerm_resource_group_template_deployment.cluster.json")).toContain(
    '"type": "Microsoft.ContainerService/managedClusters"',
  );

  // npm test would run this itself, but with the packages' install scripts.
  await succeeds("npm run pretest --ignore-scripts --prefer-offline");
  expect(await shell("npm test")).toMatchObject({ code: 0, stderr: expect.stringContaining("3 snapshots written") });
  expect(read("test/__snapshots__/stacks.test.ts.snap")).not.toContain(tmpdir());
});

test("the steps of the workflow pass on the first pull request, in another folder and with other settings", async () => {
  await succeeds("git add . && git commit -qm project");
  const clone = scratch();
  await succeeds(`git clone -q . "${clone}"`);
  symlinkSync(join(folder, "node_modules"), join(clone, "node_modules"));
  const variables = {
    GITHUB_STEP_SUMMARY: join(clone, "summary.md"),
    DRYDOCK_HOME: scratch(),
    DRYDOCK_CHART_MIRROR: "http://127.0.0.1:1",
  };
  const { steps } = parse(read(".github/workflows/pull-request.yml")).jobs.check;
  const commands = steps.flatMap((step) => step.run ?? []).filter((command) => command !== "npm ci");
  expect(commands).toContain("npm run test:ci");
  for (const command of commands) await succeeds(command, clone, variables);
  expect(readFileSync(variables.GITHUB_STEP_SUMMARY, "utf8")).toContain("dev-software");
  await succeeds("npm ci --dry-run --ignore-scripts --offline");
});

test("the project's test sees what main.ts adds, and what a validation refuses", async () => {
  const main = read("main.ts");
  const testWith = (body) => {
    write(folder, "main.ts", `import { size } from "./size";\n${main.replace(/^runApp\(\)/m, `runApp(${body})`)}`);
    return shell("npm run test:ci").finally(() => write(folder, "main.ts", main));
  };
  write(folder, "size.ts", 'export const size: string = "large";');
  expect(await testWith('({ infra }) => infra.resourceGroup.addOverride("tags.size", size)')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/\+ +"size": "large"[^]*1 snapshot failed/),
  });
  expect(await testWith("({ infra }) => infra.node.addValidation({ validate: () => [`too ${size}`] })")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("too large"),
  });
});

test("the app runs in a package of CommonJS too, and the installed package can start another project", async () => {
  const other = scratch();
  await succeeds(`node "${join(folder, "node_modules/aks-drydock/dist/cli.js")}" init dev`, other);
  const paths = async (tarball) => (await succeeds(`tar -tzf ${tarball} | grep -v '/$'`)).split("\n").sort();
  expect(await paths(`"${other}"/vendor/*.tgz`)).toEqual(await paths("*.tgz"));
  symlinkSync(join(folder, "node_modules"), join(other, "node_modules"));
  await succeeds(JSON.parse(readFileSync(join(other, "cdktf.json"), "utf8")).app, other);
  expect(readdirSync(join(other, "cdktf.out", "stacks"))).toHaveLength(3);
});

test("no link in the installed package's documents is dead", () => {
  const installed = join(folder, "node_modules", "aks-drydock");
  const files = readdirSync(installed, { recursive: true }).filter((file) => !file.includes("node_modules"));
  expect(files).toEqual(expect.arrayContaining(["README.md", join("docs", "project.md")]));
  expect(deadLinks(installed, files)).toEqual([]);
});

test("the installed package rehearses that file from end to end, on OpenTofu", async () => {
  const options = { cwd: folder, env: { ...env, TERRAFORM_BINARY_NAME: "tofu" } };
  const { code, stdout, stderr } = await run("npx", ["drydock", "rehearse", "dev", "--json"], options);
  expect([code, stderr]).toEqual([0, expect.stringMatching(/\+ grant role "[^]*gate: passed[^]*second plan is empty/)]);
  expect(stderr).toMatch(/✓ database main: 3 of 3 instances ready[^]*drydock kubeconfig dev[^]*✓ it is healthy/);
  expect(stderr).toMatch(/Not proven[^]*managedClusters[^]*chart +cloudnative-pg[^]*cluster +.*Cluster[^]*✓ rehearsed/);
  expect(stderr).not.toMatch(/terraform_data|helm_release|failed calling webhook|✗/);
  // What `npm start` prints. Only a slow machine adds the lines that say what is still awaited.
  const lines = stderr
    .trimEnd()
    .split("\n")
    .filter((line) => !/still under way|so far|still waiting/.test(line));
  // npm adds four lines, and installing the tools a few more. `npm start` is to fit in 80.
  expect(lines.length).toBeLessThanOrEqual(72);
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
    "AksAutomatic Alerts AzureProvider BackupStorage BarmanPlugin CertManager Chart ClusterRoles CnpgOperator DataKeeper " +
      "ExternalDns ExternalSecrets Grafana ImageApp ImageJob Ingress KeyVault Manifests ManifestsApp Monitoring " +
      "Namespaces NapPool PodMonitors PolicyGate Postgres ProbeExemption RoleGrant SafeguardsExclusions Secret StrictMtls " +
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
