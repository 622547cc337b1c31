import { realpathSync } from "node:fs";
import { join } from "node:path";
import { hostname } from "node:os";
import { applyPlan } from "../../lib/commands/deploy/apply";
import { converge } from "../../lib/commands/deploy/converge";
import { callsIn, failed, hook, planned, REMOTE, scripted, until } from "./scripted";

const start = (script, options) => {
  const run = scripted(script, options);
  return { ...run, done: converge(run.deployment, run.stack) };
};
const VERBOSE = { verbose: true };
const SHOWN = { stdout: "Terraform's own diff" };

test("an empty plan is not applied, and init is not repeated", async () => {
  const first = start([planned({ "data.x.y": "read" })]);
  await first.done;
  expect(first.commands()).toEqual(["init", "plan"]);
  const second = start([{}], { folder: first.folder });
  await second.done;
  expect(second.commands()).toEqual(["plan"]);
});

test("a part of a stack needs no init of its own", async () => {
  const { done, stack } = start([{}, {}]);
  await done;
  const part = stack.withOnly(stack.config);
  await part.plan();
  // The record of calls is copied with the folder.
  expect(callsIn(part.directory).map(({ args }) => args[0])).toEqual(["init", "plan", "plan"]);
});

test("a part has its providers installed in the whole stack's folder, whose lock lists them all", async () => {
  const { stack, commands } = scripted([{}]);
  const part = stack.withOnly(stack.config);
  await part.plan();
  expect(commands()).toEqual(["init"]);
  expect(realpathSync(join(part.directory, ".terraform"))).toBe(realpathSync(join(stack.directory, ".terraform")));
});

test.each([true, false])("a teardown's plan refreshes as it is asked to: %s", async (refresh) => {
  const { deployment, stack, calls } = scripted([{}]);
  await converge(deployment, stack, { destroy: true, refresh });
  expect(calls().at(-1).args.includes("-refresh=false")).toBe(!refresh);
});

test("init is repeated when Terraform asks for it", async () => {
  const { done, commands } = start([failed("Required plugins are not installed"), {}]);
  await done;
  expect(commands()).toEqual(["init", "plan", "init", "plan"]);
});

test("with --verbose, the plan that was shown is the one applied, and a wait's lines come through", async () => {
  const gate = "terraform_data.gate";
  const said = (output) => hook("provision_progress", gate, { output });
  const events = [
    hook("apply_start", gate),
    said('Executing: ["node"]'),
    said("gate: waiting"),
    hook("apply_complete", gate),
  ];
  const { done, calls, seen, deployment } = start([planned({ [gate]: "create" }), SHOWN, { events }], {
    answers: [true],
    options: VERBOSE,
  });
  await done;
  const [, plan, , apply] = calls().map(({ args }) => args);
  expect(plan).toContain(`-out=${apply.at(-1)}`);
  expect(seen.questions).toEqual([`Terraform's own diff\n\ndev-infra: 1 to create\n  + ${gate}`]);
  expect(seen.output).toMatch(/dev-infra {2}gate: waiting\n.*✓ created terraform_data.gate/);
  expect(seen.output).not.toContain("Executing");
  expect(deployment.steps).toMatchObject([
    { step: "plan", outcome: "done", changes: [{ address: gate, action: "create" }] },
    { step: "apply", outcome: "done", resources: [{ address: gate, outcome: "done" }] },
  ]);
});

test("by default no Terraform is run to show a plan, and what is outwaited is not told of", async () => {
  const [release, wait] = ["helm_release.app-api", "terraform_data.app-api_healthy"];
  const said = (output) => hook("provision_progress", wait, { output });
  const changes = planned({ [release]: "create", [wait]: "create" });
  const throttled = failed("status 429", release);
  const { done, seen, commands } = start(
    [
      changes,
      { ...throttled, events: [hook("apply_start", release), hook("apply_errored", release), ...throttled.events] },
      changes,
      {
        events: [
          hook("apply_start", wait),
          said("… release shop/api: failed calling webhook (0s so far, 10m0s left)"),
          said("✓ release shop/api: Deployment api: 2 of 2 pods ready (1s)"),
          hook("apply_complete", wait),
        ],
      },
    ],
    { config: { resource: { helm_release: { "app-api": { chart: "api", version: "1.0.0" } } } } },
  );
  await done;
  expect(commands()).toEqual(["init", "plan", "apply", "plan", "apply"]);
  expect(seen.output.replace(/^.*dev-infra {2}/gm, "").split("\n")).toEqual([
    "dev-infra: 1 to add",
    "  + app api: chart api 1.0.0",
    "✓ app api: 2 of 2 pods ready (1s)",
    "✓ up",
    "",
  ]);
});

test("a log is told why a slow wait goes on, but not at each of its lines", async () => {
  const wait = "terraform_data.app-api_healthy";
  const { deployment, stack, seen } = scripted([]);
  jest.useFakeTimers();
  stack.apply = async (onEvent) => {
    onEvent(hook("apply_start", wait));
    for (const seconds of [15, 30, 45, 60]) {
      jest.advanceTimersByTime(15_000);
      onEvent(
        hook("provision_progress", wait, { output: `… release shop/api: Pending (${seconds}s so far, 9m left)` }),
      );
    }
  };
  await applyPlan(deployment, stack).finally(() => jest.useRealTimers());
  expect(seen.output.match(/Pending \(\d+s/g)).toEqual(["Pending (30s", "Pending (60s"]);
});

test("a terminal is told why a wait is stuck once it is slow, though the wait says no more", async () => {
  const wait = "terraform_data.app-api_healthy";
  const { deployment, stack } = scripted([]);
  const begin = jest.spyOn(deployment.progress, "begin");
  const notes = [];
  jest.useFakeTimers();
  stack.apply = async (onEvent) => {
    onEvent(hook("apply_start", wait));
    onEvent(hook("provision_progress", wait, { output: "… release shop/api: Pending (0s so far, 9m left)" }));
    for (const step of [9_000, 2_000]) {
      jest.advanceTimersByTime(step);
      notes.push(begin.mock.results.at(-1).value.note);
    }
  };
  await applyPlan(deployment, stack).finally(() => jest.useRealTimers());
  expect(notes).toEqual([undefined, expect.stringContaining("shop/api: Pending")]);
});

test("no means that nothing is applied", async () => {
  const { done, commands } = start([planned({ "a.b": "delete" })], { answers: [false] });
  await expect(done).rejects.toThrow("the answer was no");
  expect(commands()).not.toContain("apply");
});

test("a wait that timed out is reported in its own words, with exit 4, and is not repeated", async () => {
  const detail =
    "Error running command 'x.cjs': exit status 4. Output: waiting\n✗ gate: connection refused\n  next: look\n";
  const { done } = start([planned({ "a.b": "create" }), failed("local-exec provisioner error", "a.b", detail)]);
  await expect(done).rejects.toMatchObject({
    exitCode: 4,
    message: "dev-infra: apply timed out\n  gate: connection refused\n  next: look",
    next: ["look"],
  });
});

test("a retry finishes what was approved without asking, but asks about anything new", async () => {
  const late = failed("PolicyAssignmentNotFound", "a.b");
  const { done, seen, commands } = start(
    [
      ...[planned({ "a.b": "create" }), SHOWN, late],
      ...[planned({ "a.b": "replace" }), late],
      ...[planned({ "a.b": "create", "c.d": "delete" }), SHOWN],
    ],
    { answers: [true, false], options: VERBOSE },
  );
  await expect(done).rejects.toThrow("the answer was no");
  expect(commands().filter((command) => command === "apply")).toHaveLength(2);
  expect(seen.questions[1]).toContain("- c.d");
  expect(seen.output).toContain("AKS has not assigned its Safeguards policy yet; trying again");
});

test("an error that needs a person is not retried, even beside one that would be", async () => {
  const events = [
    failed("status 503", "a.b"),
    failed("InternalServerError: OverconstrainedZonalAllocationRequest", "c.d"),
  ];
  const { done } = start([planned({ "a.b": "create" }), { code: 1, events: events.flatMap((each) => each.events) }]);
  await expect(done).rejects.toThrow(/vmSize.*systemPool: hosted/);
});

describe("a resource that exists but is not in the state", () => {
  const ours = { project: "demo", environment: "dev" };
  const adopting = (tags, ...rest) => {
    const change = { actions: ["no-op"], before: { tags }, after: { tags: ours } };
    return start([
      planned({ "a.b": "create" }),
      failed('a resource with the ID "/rg" already exists - to be managed via Terraform this resource needs', "a.b"),
      planned({ "a.b": "import" }),
      { stdout: JSON.stringify({ resource_changes: [{ address: "a.b", change }] }) },
      ...rest,
    ]);
  };

  test("is adopted when its tags are this environment's", async () => {
    const { done, calls } = adopting(ours, {});
    await done;
    expect(calls().at(-1)).toMatchObject({
      args: expect.arrayContaining(["apply"]),
      imports: [{ to: "a.b", id: "/rg" }],
    });
  });

  test("is left alone when they are not", async () => {
    const { done, commands } = adopting({ ...ours, environment: "prod" });
    await expect(done).rejects.toThrow('/rg: its tag environment is "prod", where ours is "dev"');
    expect(commands().at(-1)).toBe("show");
  });
});

describe("a remote lock", () => {
  const lockedBy = (who, time) =>
    failed(
      "Error acquiring the state lock",
      undefined,
      `Lock Info:\n  ID:        L1\n  Operation: OperationTypeApply\n  Who:       ${who}\n  Created:   ${time.toISOString().replace("T", " ").replace("Z", "123 +0000 UTC")}\n`,
    );
  const NO_STATE = {};

  /** A run whose Terraform is killed while it holds the lock. */
  async function crash() {
    const { done, calls, folder, deployment } = start([NO_STATE, { hang: true }], { config: REMOTE });
    await until(() => calls().some(({ args }) => args[0] === "plan"));
    const lockedAt = new Date(Date.now() - 10);
    process.kill(calls().at(-1).pid, "SIGKILL");
    await expect(done).rejects.toThrow("Terraform was killed");
    deployment.journal.close();
    await until(() => scripted([], { folder }).deployment.journal.diedHolding("dev-infra", lockedAt.getTime()));
    return { folder, lockedAt };
  }

  test("is released only if a run that died here took it", async () => {
    const { folder, lockedAt } = await crash();
    const meet = (lock, ...rest) => start([NO_STATE, lock, ...rest], { config: REMOTE, folder });
    const here = `me@${hostname()}`;
    await expect(meet(lockedBy("ci@elsewhere", lockedAt)).done).rejects.toThrow(
      /locked by ci@elsewhere[^]*--force-unlock L1/,
    );
    await expect(meet(lockedBy(here, new Date())).done).rejects.toThrow("locked by");

    const ours = meet(lockedBy(here, lockedAt), {}, NO_STATE, {});
    await ours.done;
    expect(ours.calls().map(({ args }) => args.slice(0, 3))).toContainEqual(["force-unlock", "-force", "L1"]);
  });

  test("is not released for another lock's id", async () => {
    const options = { forceUnlock: "L0" };
    const { done } = start([NO_STATE, lockedBy("ci@elsewhere", new Date())], { config: REMOTE, options });
    await expect(done).rejects.toThrow("the lock is L1, not L0");
  });
});
