import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { synthesize } from "../../lib/commands/synth";
import { loadEnvironment, loadEnvironments } from "../../lib/config/load";
import { drydock } from "../support/cli";
import { contextIn } from "../support/context";
import { project, ROOT, scratch, write } from "../support/project";

const read = (folder, file) => readFileSync(join(folder, file), "utf8");

test("writes a file that synthesizes, and whose commented examples are valid too", async () => {
  const folder = scratch();
  write(folder, ".gitignore", "node_modules\n*.log");
  expect((await drydock(folder, ["init", "dev"])).code).toBe(0);
  expect(read(folder, ".gitignore")).toBe("node_modules\n*.log\ncdktf.out/\n.drydock/\n");
  expect((await drydock(folder, ["synth", "--out", "out"])).code).toBe(0);
  expect(readdirSync(join(folder, "out", "stacks"))).toEqual(["dev-infra", "dev-infra-access", "dev-software"]);

  write(folder, "environments/dev.yaml", read(folder, "environments/dev.yaml").replace(/^( *)# (?= *\w+:)/gm, "$1"));
  expect(loadEnvironment("dev", folder)).toMatchObject({ protect: true, apps: { search: { dependsOn: ["api"] } } });
});

test("a new file and every example leave the system pool to AKS, in westus3", async () => {
  const folder = scratch();
  await drydock(folder, ["init", "dev"]);
  const examples = readdirSync(join(ROOT, "examples")).map((name) => join(ROOT, "examples", name));
  const environments = [folder, ROOT, ...examples]
    .filter((each) => existsSync(join(each, "environments")))
    .flatMap((each) => loadEnvironments([], each));
  expect(environments.length).toBeGreaterThan(3);
  for (const each of environments)
    expect(each).toMatchObject({ location: "westus3", cluster: { systemPool: "hosted" } });
});

test("overwrites nothing, takes its project from a sibling, and refuses a bad name", async () => {
  const folder = project({ dev: { project: "retail" } });
  const before = read(folder, "environments/dev.yaml");
  expect(await drydock(folder, ["init", "dev"])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("already exists"),
  });
  expect(read(folder, "environments/dev.yaml")).toBe(before);

  await drydock(folder, ["init", "prod"]);
  expect(loadEnvironment("prod", folder).project).toBe("retail");
  expect((await drydock(folder, ["init", "../Up"])).code).toBe(3);
  expect(existsSync(join(folder, "Up.yaml"))).toBe(false);
});

test("a project's own app that fails is reported with its output", async () => {
  const folder = project();
  write(folder, "main.cjs", 'console.error("no luck"); process.exit(1)');
  write(folder, "cdktf.json", '{ "app": "node main.cjs" }');
  expect(await drydock(folder, ["synth"])).toMatchObject({ code: 1, stderr: expect.stringContaining("no luck") });
  write(folder, "main.cjs", "");
  expect(await drydock(folder, ["synth"])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("did not write dev-infra"),
  });
});

test("a mistake that the project's own app finds keeps its fields", async () => {
  const folder = project();
  const grant = '{ principal: { id: "a", type: "Group" }, role: "Reader", on: "/x", reason: "r" }';
  const app = `const d = require(${JSON.stringify(ROOT)}); d.runApp(({ infra }) => new d.RoleGrant(infra, "g", ${grant}));`;
  write(folder, "main.cjs", app);
  write(folder, "cdktf.json", '{ "app": "node main.cjs" }');
  const request = { ...contextIn(folder), environments: [], outDirectory: "out" };
  await expect(synthesize(request)).rejects.toMatchObject({
    exitCode: 3,
    summary: "dev-infra breaks the rules of its layer",
    details: [expect.stringContaining("move it to infra-access")],
  });
});
