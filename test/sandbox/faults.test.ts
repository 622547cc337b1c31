import { AzureFaults } from "../../sandbox/faults/azure";
import { ArmedFaults } from "../../sandbox/faults/catalogue";
import { CLUSTER, cluster, EXEMPTION, exemption, grant, grantId, standIn } from "./arm/stand-in";

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

async function failing(...names) {
  const armed = new ArmedFaults(names);
  let faults;
  const azure = await standIn((store) => {
    faults = new AzureFaults(armed, store);
    return { beforeWrite: (write) => faults.beforeWrite(write), afterWrite: async (write) => faults.afterWrite(write) };
  });
  return { ...azure, armed, faults };
}

test("a failed create leaves a failed cluster, which the next write fixes", async () => {
  const { call, armed } = await failing("cluster-create-fails-once");
  expect((await call("PUT", CLUSTER, cluster())).code).toBe("OverconstrainedZonalAllocationRequest");
  expect((await call("GET", CLUSTER)).body.properties.provisioningState).toBe("Failed");
  expect((await call("PUT", CLUSTER, cluster())).body.properties.provisioningState).toBe("Succeeded");
  expect(armed.struck).toEqual(["cluster-create-fails-once"]);
});

test("a failed update is not applied", async () => {
  const { call } = await failing("cluster-update-fails-once");
  expect((await call("PUT", CLUSTER, cluster())).code).toBe("ok");
  expect((await call("PUT", CLUSTER, cluster({ kubernetesVersion: "1.37" }))).code).toBe("UpgradeFailed");
  expect((await call("GET", CLUSTER)).body.properties).toMatchObject({
    kubernetesVersion: "1.36",
    provisioningState: "Failed",
  });
});

test("after an upgrade by AKS, the same body is a downgrade", async () => {
  const { call } = await failing("auto-upgrade");
  await call("PUT", CLUSTER, cluster());
  expect((await call("PUT", CLUSTER, cluster())).body.error.message).toMatch(/^Downgrading .* 1\.37\.1 to 1\.36 /);
});

test.each([
  ["late-principal", grantId(1), grant(), "PrincipalNotFound"],
  ["late-safeguards-assignment", EXEMPTION, exemption(), "InvalidCreatePolicyExemptionRequest"],
])("%s refuses a write for some seconds from the first attempt", async (fault, path, body, code) => {
  const { call } = await failing(fault);
  await call("PUT", CLUSTER, cluster());
  jest.advanceTimersByTime(30_000);
  expect((await call("PUT", path, body)).code).toBe(code);
  jest.advanceTimersByTime(5000);
  expect((await call("PUT", path, body)).code).toBe(code);
  jest.advanceTimersByTime(5000);
  expect((await call("PUT", path, body)).code).toBe("ok");
});

test("throttling and errors let each retry through, and end when cleared", async () => {
  const { faults, armed } = await failing("arm-throttling", "arm-errors");
  const statuses = () =>
    Array.from(
      { length: 40 },
      () => faults.intercept({ query: new URLSearchParams(), method: "GET", path: CLUSTER })?.status ?? 200,
    );
  const seen = statuses();
  expect(new Set(seen)).toEqual(new Set([200, 429, 500, 503]));
  expect(seen.filter((status, index) => status !== 200 && seen[index + 1] > 200)).toEqual([]);
  armed.clear();
  expect(new Set(statuses())).toEqual(new Set([200]));
});
