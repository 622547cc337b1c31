import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs";
import { devNull } from "node:os";
import { delimiter, join } from "node:path";
import { parse } from "yaml";
import { commit, gitIn, push, startRepository } from "../support/git";
import { ROOT, scratch, write } from "../support/project";

const { jobs } = parse(readFileSync(join(ROOT, ".github/workflows/live.yml"), "utf8"));
const BRANCH = "drydock/live/dev";

/** Runs a job's last step as GitHub does. */
function runLastStep(job, cwd, variables) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1", ...variables };
  execFileSync("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", job.steps.at(-1).run], {
    cwd,
    env,
    stdio: "pipe",
  });
}

/** It keeps one pull request, as a file. */
const GH = `#!/bin/sh
case "$1 $2" in
  "pr list") cat "$OPEN" 2>/dev/null || true ;;
  "pr create") test ! -e "$OPEN" && echo 7 > "$OPEN" ;;
  "pr close") test "$3" = 7 && rm "$OPEN" ;;
esac`;

test("lists the environments", () => {
  const folder = scratch();
  for (const file of ["dev.yaml", "prod.yml", ".#dev.yaml", "README.md", "shared/base.yaml"])
    write(folder, `environments/${file}`, "");
  runLastStep(jobs.list, folder, { GITHUB_OUTPUT: join(folder, "output") });
  expect(readFileSync(join(folder, "output"), "utf8")).toBe('environments=["dev","prod"]\n');
});

test("opens one pull request, adds to it without losing anybody's commit, and closes it", () => {
  const [origin, own, bin] = [scratch(), scratch(), scratch()];
  startRepository(own, origin);
  commit(own, { "ops/live/dev/a.json": "1", "ops/live/dev/b.json": "1" });
  push(own);
  write(bin, "gh", GH);
  chmodSync(join(bin, "gh"), 0o755);
  const OPEN = join(bin, "open");
  const night = (files, ENVIRONMENT = "dev") => {
    const runner = scratch();
    gitIn(runner, "clone", "--depth=1", `file://${origin}`, ".");
    for (const [name, text] of Object.entries({ ...files, "../../stray": "x" })) {
      if (text) write(runner, `ops/live/dev/${name}`, text);
      else rmSync(join(runner, "ops/live/dev", name));
    }
    runLastStep(jobs.pull, join(runner, "ops"), {
      PATH: bin + delimiter + process.env.PATH,
      OPEN,
      ENVIRONMENT,
      GITHUB_WORKFLOW: "live",
    });
    return existsSync(OPEN);
  };
  const proposed = () => gitIn(origin, "diff", "--name-status", "--no-renames", "main", BRANCH).split("\n");

  expect([night({}), night({}, "not-deployed")]).toEqual([false, false]);
  expect(night({ "a.json": "2" })).toBe(true);
  const first = gitIn(origin, "rev-parse", BRANCH);
  night({ "a.json": "2" });
  expect([gitIn(origin, "rev-parse", BRANCH), proposed()]).toEqual([first, ["M\tops/live/dev/a.json"]]);

  gitIn(own, "pull", "origin", BRANCH);
  commit(own, { "ops/live/dev/why.md": "An incident" });
  gitIn(own, "push", "origin", `HEAD:${BRANCH}`);
  expect(night({ "b.json": null, "c.json": "3" })).toBe(true);
  expect(proposed()).toEqual(["D\tops/live/dev/b.json", "A\tops/live/dev/c.json", "A\tops/live/dev/why.md"]);

  expect(night({})).toBe(false);
  expect(night({ "b.json": "4" })).toBe(true);
  expect(proposed()).toEqual(["M\tops/live/dev/b.json"]);

  const down = { "a.json": null, "b.json": null };
  expect([night(down), night(down)]).toEqual([true, true]);
  expect(proposed()).toEqual(["D\tops/live/dev/a.json", "D\tops/live/dev/b.json"]);
});
