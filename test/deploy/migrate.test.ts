import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { migrateState, withCurrentState } from "../../lib/commands/deploy/migrate";
import { write } from "../support/project";
import { REMOTE, scripted } from "./scripted";

const FILE = ".drydock/state/dev-infra.tfstate";
const stateWith = (id) =>
  JSON.stringify({ resources: [{ mode: "managed", type: "a", name: "b", instances: [{ attributes: { id } }] }] });

function moving(remote) {
  const run = scripted([{ stdout: remote }, {}], { config: REMOTE });
  write(run.folder, FILE, stateWith("local"));
  const pushed = () => run.calls().some(({ args }) => args[1] === "push");
  return { ...run, pushed, files: () => readdirSync(dirname(join(run.folder, FILE))) };
}

test.each([
  ["an empty remote state is filled", "", true],
  ["a move that was interrupted is finished", stateWith("local"), false],
])("%s, and the local file kept as a backup", async (_name, remote, pushes) => {
  const { deployment, stack, pushed, files } = moving(remote);
  await migrateState(deployment, stack);
  expect(pushed()).toBe(pushes);
  expect(files()).toEqual([expect.stringMatching(/^dev-infra.tfstate.moved-/)]);
});

test("a remote state that differs is never overwritten", async () => {
  const { deployment, stack, pushed, files } = moving(stateWith("remote"));
  await expect(migrateState(deployment, stack)).rejects.toThrow("both a local and a remote state");
  expect(pushed()).toBe(false);
  expect(files()).toEqual(["dev-infra.tfstate"]);
});

test("until the move, a plan reads the local file", async () => {
  const { folder, stack, pushed } = moving("");
  expect(await (await withCurrentState(folder, stack)).resources()).toMatchObject([{ attributes: { id: "local" } }]);
  expect(pushed()).toBe(false);
});
