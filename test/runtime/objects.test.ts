import { adviceFor } from "../../lib/clients/terraform/advice";
import { formatStatus, itemOf, statusFrom } from "../../lib/commands/status/item";
import { waitForAdmission } from "../../lib/runtime/admission";
import { healthy, waiting } from "../../lib/runtime/health/verdict";
import { objectsCheck } from "../../lib/runtime/objects";
import { Wait } from "../../lib/runtime/wait";
import { recorder } from "../support/context";
import { definition, object } from "../support/packaged";
import { conditions } from "./objects";

const CONDITIONS = { conditions: { type: "array", items: { properties: { type: {}, status: {} } } } };
const DEFINITIONS = [
  definition("Search", { health: {}, ...CONDITIONS }),
  definition("Queue", CONDITIONS),
  definition("Rule", {}),
  definition("Open", {}),
  definition("Promised", CONDITIONS),
];
DEFINITIONS[3].spec.versions[0].schema.openAPIV3Schema = { "x-kubernetes-preserve-unknown-fields": true };
DEFINITIONS[4].spec.versions[0].additionalPrinterColumns = [
  { jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
];

const client = {
  collectionOf: async ({ kind }) => `/apis/example.com/v1/${kind.toLowerCase()}s`,
  get: async (path) => DEFINITIONS.find(({ metadata }) => path.endsWith(`/${metadata.name}`)),
};
const NO_WORKLOADS = { paths: [], judge: () => healthy("no workloads") };
const GREEN = { "status.health": "green" };
const ready = (status) => ({ conditions: conditions({ Ready: status }) });
const resource = (kind, status = undefined, generation = 1) =>
  object("example.com/v1", kind, "a", { status, metadata: { namespace: "shop", generation } });

function checkOf(objects, readyWhen = undefined, workloads = NO_WORKLOADS) {
  return objectsCheck(client, { objects, readyWhen, timeoutSeconds: 600 }, workloads);
}

async function verdictOn(objects, readyWhen) {
  const { state, unchecked, holdSeconds, reason } = (await checkOf(objects, readyWhen)).judge(objects);
  return `${unchecked ? "unchecked" : state}${holdSeconds ? ` after ${holdSeconds}` : ""}: ${reason}`;
}

test.each([
  ["readyWhen holds", [resource("Search", { health: "green" })], GREEN, "healthy: Search a: status.health is green"],
  [
    "it does not",
    [resource("Search", { health: "red", ...ready("True") })],
    GREEN,
    "waiting: Search a: status.health is red, not green",
  ],
  ["there is no status", [resource("Search")], GREEN, "waiting: Search a: status.health is not set"],
  [
    "the status is old",
    [resource("Search", { health: "green", observedGeneration: 1 }, 2)],
    GREEN,
    "waiting: Search a: its controller has not seen",
  ],
  ["the status is current", [resource("Search", { health: "green", observedGeneration: 2 }, 2)], GREEN, "healthy: "],
  ["it may be old", [resource("Search", { health: "green" }, 2)], GREEN, "healthy after 5: "],
  [
    "no kind has the path",
    [resource("Search"), resource("Rule")],
    { "status.helth": "green" },
    "failed: `readyWhen` names status.helth, which no Search or Rule",
  ],
  [
    "another kind is judged by Ready",
    [resource("Search", { health: "green" }), resource("Queue", ready("False"))],
    GREEN,
    "waiting: Queue a: not Ready",
  ],
  [
    "an open kind is let off",
    [resource("Search", { health: "green" }), resource("Open", ready("True"))],
    GREEN,
    "healthy: ",
  ],
  ["but not when it is alone", [resource("Open", ready("True"))], GREEN, "waiting: Open a: status.health is not set"],
  [
    "a condition by its type",
    [resource("Queue", { conditions: conditions({ Up: "True" }) })],
    { "status.conditions.Up.status": "True" },
    "healthy: ",
  ],
  ["a number", [resource("Open", { nodes: 3 })], { "status.nodes": "3" }, "healthy: "],
  ["Ready", [resource("Queue", ready("True"))], undefined, "healthy: Queue a: Ready"],
  ["an old Ready", [resource("Queue", ready({ status: "True", observedGeneration: 1 }), 2)], undefined, "waiting: "],
  ["Ready will come", [resource("Promised")], undefined, "waiting: Promised a: its controller has not reported Ready"],
  ["Ready may come", [resource("Queue")], undefined, "unchecked after 30: Queue a: nothing was checked"],
  ["Ready cannot come", [resource("Rule")], undefined, "unchecked: Rule a: nothing was checked"],
  [
    "one of two is unchecked",
    [resource("Queue", ready("True")), resource("Rule")],
    undefined,
    "unchecked: Queue a: Ready; Rule a: nothing",
  ],
  ["there is nothing to check", [], undefined, "unchecked: nothing was checked"],
])("%s", async (_name, objects, readyWhen, start) => {
  expect((await verdictOn(objects, readyWhen)).slice(0, start.length)).toBe(start);
});

test("workloads count too, and a resource that has gone fails", async () => {
  const queue = resource("Queue", ready("True"));
  const check = await checkOf([queue], undefined, { paths: ["/pods"], judge: () => waiting("0 of 1 pods ready") });
  expect(check.paths).toEqual(["/pods", "/apis/example.com/v1/queues"]);
  expect(check.judge([queue])).toMatchObject({ state: "waiting", reason: "0 of 1 pods ready" });
  expect(check.judge([])).toMatchObject({ state: "failed", reason: "Queue a: it does not exist" });
});

test("what was not checked gets no tick, in a wait or in status", async () => {
  const objects = [resource("Rule")];
  const check = await checkOf(objects);
  const reporter = recorder();
  const watch = async (_path, onChange) => onChange(objects);
  await new Wait("rules", 60, { client: { watch }, reporter }).run((wait) => wait.watch(check));
  expect(reporter.said).toEqual([expect.stringMatching(/^· rules: Rule a: nothing was checked/)]);
  expect(formatStatus(statusFrom("dev", [itemOf("apps", "rules", check.judge(objects))]))).toMatch(
    /healthy\n.*\n +· rules +Rule a: nothing was checked/,
  );
});

describe("a dry run", () => {
  const HUNG_UP =
    'Internal error occurred: failed calling webhook "v.example.com": failed to call webhook: Post "https://hook.tools.svc:443/validate?timeout=10s": EOF';
  const admit = (objects, answer, labels = {}) => {
    const kube = {
      pathOf: async ({ kind }) => `/${kind}`,
      request: async (_method, path) => answer(path),
      get: async (path) => (path === "/api/v1/namespaces/tools" ? { metadata: { labels } } : undefined),
    };
    return new Wait("admission", 0.2, { client: kube, reporter: recorder() }).run((wait) =>
      waitForAdmission(wait, objects),
    );
  };

  test("blames the mesh for a webhook only if its namespace is in it", async () => {
    const hangUp = () => ({ status: 500, body: { message: HUNG_UP } });
    await expect(admit([resource("Rule")], hangUp, { "istio.io/rev": "asm-1-30" })).rejects.toThrow(
      /tools is in the mesh.*\s+next: set `namespaces: { tools: { mesh: false } }`/,
    );
    await expect(admit([resource("Rule")], hangUp)).rejects.toMatchObject({
      next: [expect.not.stringContaining("mesh")],
    });
    expect(adviceFor(HUNG_UP).next).toContain("mesh: false");
  });

  test("lets a Pod wait for the service account beside it, and for no other", async () => {
    const message = 'pods "a" is forbidden: error looking up service account shop/own: serviceaccount "own" not found';
    const answer = (path) => (path.startsWith("/Pod") ? { status: 403, body: { message } } : { status: 201 });
    const pod = object("v1", "Pod", "a");
    await expect(admit([pod, object("v1", "ServiceAccount", "own")], answer)).resolves.toBeUndefined();
    await expect(admit([pod, object("v1", "ServiceAccount", "other")], answer)).rejects.toThrow(message);
  });
});
