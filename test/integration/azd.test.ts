import { resourceGroupId } from "../../lib/model/ids";
import { azureNames } from "../../lib/model/names";
import { hookCommand } from "../support/azd";
import { MINIMAL, project } from "../support/project";
import { startSandbox } from "../support/sandbox";

test("azd's hooks check, deploy and tear down an environment", async () => {
  const folder = project({ dev: { state: { resourceGroup: "rg-state", storageAccount: "ststate" } } });
  const sandbox = await startSandbox(folder, ["--remote-state"]);
  const hook = (name) => sandbox.exec(hookCommand(folder, name));
  const group = resourceGroupId(MINIMAL.subscriptionId, azureNames({ ...MINIMAL, name: "dev" }).resourceGroup);
  const problems = async (as) => {
    const { checks } = JSON.parse((await sandbox.drydock(["doctor", "--json"], { as })).stdout);
    return checks.filter(({ status }) => status !== "ok").map(({ status, name }) => `${status} ${name}`);
  };

  expect(await hook("preprovision")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("drydock state create"),
  });
  expect(await sandbox.drydock(["state", "create", "dev"], { as: "contributor" })).toMatchObject({ code: 0 });
  expect(await hook("preprovision")).toMatchObject({ code: 0 });

  // The sandbox's roles are written apart from doctor's table, so this compares the two.
  const contributor = await problems("contributor");
  expect(contributor).toEqual([
    "fail rights for infra-access",
    "warn rights for software",
    "fail state of infra-access",
  ]);
  expect((await problems("security")).filter((problem) => problem.includes("infra"))).toEqual([
    "fail rights for infra",
    "fail state of infra",
  ]);

  expect(await hook("postprovision")).toMatchObject({ code: 0, stderr: expect.stringContaining("gate: passed") });
  expect((await sandbox.get(["nodepool", "platform"])).kind).toBe("NodePool");
  expect(await problems("owner")).toEqual([]);

  expect(await hook("predown")).toMatchObject({ code: 0 });
  expect((await sandbox.arm("GET", group)).status).toBe(404);
});
