import { utimesSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { converge } from "../../lib/commands/deploy/converge";
import { planningAhead } from "../../lib/commands/deploy/plan-ahead";
import { Journal } from "../../lib/commands/workdir/journal";
import { scratch, write } from "../support/project";
import { failed, planned, scripted } from "./scripted";

const EARLY = planned({ "a.early": "create" });
const LATE = planned({ "a.late": "create" });

/** Converges a stack whose plan was started before a step of a lower layer. */
async function after(step, script) {
  const { deployment, stack, commands } = scripted(script);
  await planningAhead([[stack, {}]], async () => {
    await deployment.step(undefined, step, async () => {});
    await converge(deployment, stack);
  });
  const applied = deployment.steps.findLast(({ changes }) => changes).changes.map(({ address }) => address);
  return { applied, commands: commands() };
}

test("a plan that was started ahead is applied if the lower layers were only planned", async () => {
  expect(await after("plan", [EARLY, {}])).toEqual({ applied: ["a.early"], commands: ["init", "plan", "apply"] });
});

test.each(["apply", "revoke", "move state", "a step of the future"])("after %s, it is made again", async (step) => {
  expect(await after(step, [EARLY, LATE, {}])).toMatchObject({ applied: ["a.late"] });
});

test("one that failed is made again in its turn", async () => {
  expect(await after("plan", [failed("no cluster yet"), LATE, {}])).toMatchObject({ applied: ["a.late"] });
});

test("a failure below waits for the plan, which holds a lock", async () => {
  const { stack, commands } = scripted([EARLY]);
  await expect(planningAhead([[stack, {}]], () => Promise.reject(new Error("infra failed")))).rejects.toThrow(
    "infra failed",
  );
  expect(commands()).toEqual(["init", "plan"]);
});

describe("the journal of a run that died", () => {
  const DEAD = 2 ** 22 - 1;
  const running = (stack) => ({ pid: DEAD, stack, since: 1000 });
  function nextRun(terraform) {
    const folder = scratch();
    write(folder, "runs/dead.json", JSON.stringify({ pid: DEAD, host: hostname(), terraform }));
    utimesSync(join(folder, "runs/dead.json"), 3, 3);
    const journal = new Journal(folder);
    journal.close();
    return journal;
  }

  test("answers for each lock that it held, until all have been had since", () => {
    const journal = nextRun([running("infra"), running("software")]);
    const held = () => ["infra", "access", "software"].filter((stack) => journal.diedHolding(stack, 2000));
    journal.watch("infra", ["plan"], DEAD)({ code: 0 });
    expect(held()).toEqual(["infra", "software"]);
    journal.watch("software", ["plan"], DEAD)({ code: 0 });
    expect(held()).toEqual([]);
  });

  test("is read as earlier releases wrote it", () => {
    expect(nextRun(running("infra")).diedHolding("infra", 2000)).toBe(true);
    expect(nextRun(undefined).diedHolding("infra", 2000)).toBe(false);
  });
});
