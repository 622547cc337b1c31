import { join } from "node:path";
import { loadEnvironment } from "../../lib/config/load";
import { clusterId } from "../../lib/model/names";
import { project, ROOT, write } from "../support/project";
import { startSandbox } from "../support/sandbox";
import { guid } from "../support/synth";
import { exits } from "./runs";

// A cluster that Azure has, but for which it hands out no kubeconfig.
const folder = project({ dev: { tenantId: guid(7), login: "workloadidentity" } });
let sandbox;
beforeAll(async () => (sandbox = await startSandbox(folder)));

const cluster = () => sandbox.arm("GET", clusterId(loadEnvironment("dev", folder)));
const failEarly = async () => {
  await sandbox.fault("cluster-create-fails-early");
  expect((await exits(1, sandbox, "up dev --yes")).stderr).toContain("AksCapacityHeavyUsage");
};

test("after a creation that failed early, down works", async () => {
  await failEarly();
  expect((await exits(0, sandbox, "down dev --yes")).stderr).toContain(
    "no control plane for it (ControlPlaneNotFound)",
  );
  expect((await cluster()).status).toBe(404);
});

test("bare cdktf destroys it too, once it is told", async () => {
  await failEarly();
  write(folder, "main.cjs", `require(${JSON.stringify(ROOT)}).runApp();`);
  write(
    folder,
    "cdktf.json",
    JSON.stringify({ language: "typescript", app: "node main.cjs", sendCrashReports: "false" }),
  );
  write(folder, "package.json", "{}");
  const destroy = [join(ROOT, "node_modules", ".bin", "cdktf"), "destroy", "dev-infra", "--auto-approve"];
  expect((await sandbox.exec(destroy, { env: { CI: "1" } })).output).toContain("ControlPlaneNotFound");
  expect(await sandbox.exec(destroy, { env: { CI: "1", TF_VAR_no_control_plane: "true" } })).toMatchObject({ code: 0 });
  expect((await cluster()).status).toBe(404);
});

test("the same up finishes it; and if it loses its control plane later, only a whole down goes on", async () => {
  await failEarly();
  await exits(0, sandbox, "up dev --yes");
  await sandbox.fault("control-plane-lost");
  expect((await exits(1, sandbox, "down dev --yes --layer software")).stderr).toContain("with no control plane");
  await exits(0, sandbox, "down dev --yes");
  expect((await cluster()).status).toBe(404);
});
