import { copyOfExample, UPSTREAM_CRDS } from "../examples/example";
import { drydock } from "../support/cli";

test("OSDU deploys from empty, plans no change after that, is healthy, and is torn down", async () => {
  const { code, stdout, stderr } = await drydock(copyOfExample("osdu"), [
    "rehearse",
    "dev",
    "--json",
    ...UPSTREAM_CRDS,
  ]);
  if (code !== 0) throw new Error(`exit ${code}:\n${stderr}`);
  const { steps, madeUp, standIns } = JSON.parse(stdout);
  expect(steps.map(({ command }) => command.split(" ")[1])).toEqual(["up", "plan", "status", "down"]);
  expect(madeUp.map((each) => each.split("/")[1]).sort()).toEqual(["airflow-fernet-key", "register-encryption-key"]);
  // As its README says: the 20 services, Elasticsearch's bootstrap, Redis, MinIO and Airflow.
  expect(standIns.filter(({ treatment }) => treatment === "replaced")).toHaveLength(24);
}, 1_500_000);
