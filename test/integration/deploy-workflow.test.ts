import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ensureTools } from "../../lib/clients/toolchain/install";
import { CLI, drydock, run } from "../support/cli";
import { project, ROOT, scratch, write, writeEnvironment } from "../support/project";

test("the workflows pass actionlint: ours, and those of projects at a repository's root and below it", async () => {
  const { bin } = await ensureTools("actionlint");
  const repository = scratch();
  execFileSync("git", ["init", "-q"], { cwd: repository });
  write(repository, "teams/my platform/README.md", "");
  for (const folder of [repository, join(repository, "teams/my platform")]) await drydock(folder, ["init", "dev"]);
  expect(readdirSync(join(repository, ".github", "workflows"))).toHaveLength(8);
  for (const cwd of [ROOT, repository]) {
    const files = readdirSync(join(cwd, ".github", "workflows")).map((name) => join(".github", "workflows", name));
    expect(await run(join(bin, "actionlint"), files, { cwd })).toMatchObject({ code: 0, output: "" });
  }
});

describe("the queue", () => {
  const ALL = ["infra", "infra-access", "software"];
  const folder = project({ dev: {}, "dev-eu": {} });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
      cwd: folder,
      encoding: "utf8",
    });
  const commit = () => (git("add", "."), git("commit", "-qm", "change"), git("rev-parse", "HEAD").trim());
  let deployed, reverted;

  beforeAll(() => {
    git("init", "-q");
    deployed = commit();
    writeEnvironment(folder, "dev", { safeguards: { probeExemption: false } });
    writeEnvironment(folder, "dev-eu", { pools: { platform: { vcpus: [16] } } });
    reverted = commit();
    writeEnvironment(folder, "dev", {});
    commit();
  });

  /** `earlier` is [commit, conclusion], newest first. */
  async function queue(earlier, variables = {}) {
    const runs = [["HEAD", ""], ...earlier].map(([headSha, conclusion], index) => ({
      number: 10 - index,
      headSha,
      conclusion,
    }));
    const temporary = scratch();
    write(temporary, "runs.json", JSON.stringify(runs));
    const args = [join(ROOT, ".github", "queue.mjs"), join(temporary, "runs.json"), process.execPath, CLI];
    const env = { ...process.env, GITHUB_RUN_NUMBER: "10", ENVIRONMENT: "", ...variables };
    const result = await run(process.execPath, args, { cwd: folder, env });
    expect(result).toMatchObject({ code: 0 });
    return Object.fromEntries(
      JSON.parse(result.stdout.replace("environments=", "")).map(({ name, layers }) => [name, layers]),
    );
  }

  test("holds what changed since the last success, and nothing else", async () => {
    expect(await queue([[deployed, "success"]])).toEqual({ "dev-eu": ["software"] });
  });

  test("keeps the changes of a run that did not succeed, and undoes what it may have applied", async () => {
    const queued = await queue([
      [reverted, "cancelled"],
      [deployed, "success"],
    ]);
    expect(queued).toEqual({ dev: expect.arrayContaining(["infra-access"]), "dev-eu": ["software"] });
  });

  test.each([
    ["on a first push", []],
    ["after history was rewritten", [["f".repeat(40), "success"]]],
  ])("holds everything %s", async (_name, earlier) => {
    expect(await queue(earlier)).toEqual({ dev: ALL, "dev-eu": ALL });
  });

  test("holds all of an environment that was asked for", async () => {
    expect(await queue([], { ENVIRONMENT: "dev" })).toEqual({ dev: ALL });
  });
});
