import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { init } from "../../lib/commands/init/init";
import { drydock } from "../support/cli";
import { contextIn } from "../support/context";
import { project, ROOT, scratch, write } from "../support/project";

const read = (folder, file) => readFileSync(join(folder, file), "utf8");
const json = (folder, file) => JSON.parse(read(folder, file));
const initIn = (folder, name) => init(name, contextIn(folder));
const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd });

/** A folder in which this package is installed. */
function installed(packageJson = {}, folder = scratch()) {
  write(folder, "package.json", JSON.stringify({ dependencies: { "aks-drydock": "file:a.tgz" }, ...packageJson }));
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules", "aks-drydock"));
  return folder;
}

/** As the release before this one left it. */
function earlierProject() {
  const folder = installed({}, project());
  write(folder, "main.cjs", 'require("aks-drydock").runApp(({ infra }) => infra.addOverride("locals.own", 1));');
  write(folder, "cdktf.json", '{ "app": "node main.cjs" }');
  return folder;
}

test("an empty folder gets a whole project and a copy of the package, and drydock works before npm install", async () => {
  const folder = scratch();
  const { code, stdout, stderr } = await drydock(folder, ["init", "dev", "--json"]);
  const tarball = json(folder, "package.json").dependencies["aks-drydock"].replace("file:", "");
  expect([code, JSON.parse(stdout)]).toEqual([
    0,
    [
      ...["environments/dev.yaml", "cdktf.json", "main.ts", "tsconfig.json", "jest.config.json", "test/stacks.test.ts"],
      ...["pull-request", "deploy", "deploy-environment", "live"].map((name) => `.github/workflows/${name}.yml`),
      ...[".github/queue.mjs", "azure.yaml", "azd/main.bicep", "azd/main.parameters.json"],
      ...[tarball, "package.json", ".gitignore"],
    ],
  ]);
  expect(stderr).toBe("next: npm install\nnext: npm test\nnext: npx cdktf synth\nnext: npx drydock rehearse dev\n");
  expect(parse(read(folder, "azure.yaml")).hooks.predown.posix.run).toBe(
    "node node_modules/aks-drydock/dist/cli.js azd predown",
  );
  for (const file of JSON.parse(stdout).filter((each) => each.endsWith("ml")))
    expect(read(folder, file)).not.toContain("node dist/");

  expect((await drydock(folder, ["synth"])).code).toBe(0);
  write(folder, "main.ts", `${read(folder, "main.ts")}addMore();`);
  expect(await drydock(folder, ["synth"])).toMatchObject({ code: 3, stderr: expect.stringContaining("npm install") });
});

test("package.json only gains, and keeps its layout", async () => {
  const folder = installed();
  const own = { name: "mine", scripts: { test: "vitest", check: "" }, dependencies: { jest: "29" }, jest: {} };
  write(folder, "package.json", JSON.stringify(own, null, "\t").replaceAll("\n", "\r\n"));
  const { files, next, warnings } = await initIn(folder, "dev");
  const { scripts, devDependencies } = json(folder, "package.json");
  expect(json(folder, "package.json")).toMatchObject(own);
  expect(read(folder, "package.json")).toMatch(/^\{\r\n\t"name"/);
  expect([scripts.pretest, scripts["test:ci"], devDependencies.jest]).toEqual([undefined, "jest --ci", undefined]);
  expect(files).not.toContain("jest.config.json");
  expect(warnings).toEqual([expect.stringContaining("Jest configuration")]);
  expect(next).toContain("npm run test:update");
});

test("npm's placeholder for a test is replaced, and that is said", async () => {
  const scripts = { test: 'echo "Error: no test specified" && exit 1' };
  const folder = installed({ scripts, dependencies: { "aks-drydock": "file:../a.tgz" } });
  const { next, warnings } = await initIn(folder, "dev");
  expect(json(folder, "package.json").scripts).toMatchObject({ pretest: expect.any(String), test: "jest --ci=false" });
  expect(next).toContain("npm test");
  expect(warnings).toEqual([expect.stringContaining("was replaced"), expect.stringContaining("outside this folder")]);
});

test.each(["{", "[]", '{ "scripts": "jest" }'])("nothing is written beside a package.json of %s", async (text) => {
  const folder = scratch();
  write(folder, "package.json", text);
  await expect(initIn(folder, "dev")).rejects.toMatchObject({ exitCode: 3 });
  expect(["environments", "main.ts"].filter((file) => existsSync(join(folder, file)))).toEqual([]);
});

test("files that are there stay, and a main.ts that is no CDKTF app is not made the app", async () => {
  const folder = installed();
  const own = ["main.ts", "tsconfig.json", "test/stacks.test.ts", ".github/workflows/deploy.yml", "azure.yaml"];
  for (const file of own) write(folder, file, "mine");
  const { warnings } = await initIn(folder, "dev");
  expect(own.map((file) => read(folder, file))).toEqual(own.map(() => "mine"));
  expect(warnings).toEqual([expect.stringContaining(own.slice(1).join(", ")), expect.stringContaining("typecheck")]);
  expect(json(folder, "cdktf.json").app).toMatch(/ drydock\.ts$/);
  expect(read(folder, "drydock.ts")).toContain('import { runApp } from "aks-drydock"');
});

test("a project with main.cjs keeps its app, and gains the rest", async () => {
  const folder = earlierProject();
  const { files } = await initIn(folder, "prod");
  expect(files).toEqual(expect.arrayContaining(["environments/prod.yaml", "test/stacks.test.ts", "azure.yaml"]));
  expect(files.filter((file) => /^(main|cdktf)\./.test(file))).toEqual([]);
  await drydock(folder, ["synth", "prod"]);
  expect(json(folder, "cdktf.out/stacks/prod-infra/cdk.tf.json").locals.own).toBe(1);
});

test("another environment is only its file, and init alone brings back what is missing", async () => {
  const folder = installed();
  await expect(initIn(folder)).rejects.toThrow("drydock init dev");
  await initIn(folder, "dev");
  rmSync(join(folder, "azure.yaml"));
  expect((await initIn(folder, "prod")).files).toEqual(["environments/prod.yaml"]);
  expect(await initIn(folder)).toMatchObject({ files: ["azure.yaml"], warnings: [] });
});

test("below a repository's root, the workflows go where GitHub reads them, and run in the project", async () => {
  const repository = scratch();
  git(repository, "init", "-q");
  await initIn(installed({}, join(repository, "ops", "aks")), "dev");
  const [review, deploy, one] = ["pull-request", "deploy", "deploy-environment"].map((name) =>
    parse(read(repository, `.github/workflows/ops-aks-${name}.yml`)),
  );
  for (const each of [review, deploy, one]) expect(each.defaults.run["working-directory"]).toBe("ops/aks");
  expect(deploy.jobs.deploy.uses).toBe("./.github/workflows/ops-aks-deploy-environment.yml");
  expect(deploy.jobs.deploy.concurrency.group).toMatch(/^ops-aks-deploy-/);
  expect(JSON.stringify(deploy.jobs.queue.steps)).toContain("--workflow ops-aks-deploy.yml");
  expect(one.jobs.infra.steps.at(-1).with.path).toBe("ops/aks/.drydock/reports");
  // A base file in any folder, or a chart, must start them too.
  expect([review.on, deploy.on.push]).toEqual(["pull_request", { branches: ["main"] }]);

  write(repository, ".gitignore", "tries/");
  const { files } = await initIn(installed({}, join(repository, "tries", "one")), "dev");
  expect(files).toContain(".github/workflows/deploy.yml");
});

test("changed takes a base from before package.json was committed", async () => {
  const folder = earlierProject();
  git(folder, "init", "-q");
  git(folder, "add", "environments", "cdktf.json", "main.cjs");
  git(folder, "commit", "-qm", "start");
  expect(await drydock(folder, ["changed", "--base", "HEAD", "--json"])).toMatchObject({ code: 0, stdout: "[]\n" });
});
