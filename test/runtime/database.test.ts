import { recorder } from "../support/context";
import { gzipSync } from "node:zlib";
import { judgeAdmission, waitForAdmission } from "../../lib/runtime/admission";
import { judgeCondition } from "../../lib/runtime/health/condition";
import { canHibernate, judgeDatabase } from "../../lib/runtime/health/database";
import { wakeDatabase } from "../../lib/runtime/hibernation";
import { Wait } from "../../lib/runtime/wait";
import { recorded } from "../support/cnpg";
import { conditions, live, READY, stuck } from "./objects";

const HEALTHY = { phase: "Cluster in healthy state", readyInstances: 1, conditions: conditions({ Ready: "True" }) };
const cluster = ({ spec = {}, status = HEALTHY, ...metadata } = {}) =>
  live("Cluster", "main", { spec: { instances: 1, imageName: "postgresql:18", ...spec }, status, ...metadata });
const instance = (status = READY, image = "postgresql:18", metadata = {}) =>
  live("Pod", "main-1", { spec: { containers: [{ image }] }, status, ...metadata });

describe("a database", () => {
  test("is healthy at once when new, and only after a pause once changed", () => {
    expect(judgeDatabase([cluster(), instance()])).toMatchObject({ state: "healthy", holdSeconds: 0 });
    expect(judgeDatabase([cluster({ generation: 2 }), instance()]).holdSeconds).toBeGreaterThan(0);
  });

  const noted = (cpu) => ({
    annotations: {
      "cnpg.io/podSpec": JSON.stringify({ containers: [{ image: "postgresql:18", resources: { requests: { cpu } } }] }),
    },
  });
  const half = { spec: { resources: { requests: { cpu: "0.5" } } } };
  test.each([
    ["just woken, with no pods", [cluster()], "waiting"],
    ["asked for more instances", [cluster({ spec: { instances: 3 } }), instance()], "waiting"],
    ["asked for another image", [cluster(), instance(READY, "postgresql:17")], "waiting"],
    ["asked for more CPU", [cluster(half), instance(READY, "postgresql:18", noted("250m"))], "waiting"],
    [
      "given that CPU, with its image rewritten on admission",
      [cluster(half), instance(READY, "mirror/pg", noted("500m"))],
      "healthy",
    ],
    ["hibernating", [cluster({ annotations: { "cnpg.io/hibernation": "on" } }), instance()], "failed"],
    ["with a broken image", [cluster(), instance(stuck("InvalidImageName"))], "failed"],
    ["with that image corrected", [cluster(), instance(stuck("InvalidImageName"), "Bad")], "waiting"],
  ])("that still says Ready, %s", (_name, objects, state) => {
    expect(judgeDatabase(objects).state).toBe(state);
  });

  test.each([
    ["Cluster is unrecoverable and needs manual intervention", "failed"],
    ["Setting up primary", "waiting"],
  ])("in the phase %s: %s", (phase, state) => {
    expect(judgeDatabase([cluster({ status: { phase, phaseReason: "why" } })])).toMatchObject({
      state,
      reason: `0 of 1 instances ready (${phase}: why)`,
    });
  });

  test("whose Job failed is told to discard only what is still empty, and to leave out a time that was not reached", () => {
    const next = (role, recovery = {}) => {
      const labels = { "cnpg.io/jobRole": role, "cnpg.io/instanceName": "main-1" };
      const job = live("Job", "main-1-job", { labels, status: { conditions: conditions({ Failed: "True" }) } });
      return judgeDatabase([cluster({ spec: { bootstrap: { recovery } }, status: {} }), job]).next;
    };
    expect(next("join")).toContain("pvc/main-1");
    expect(next("full-recovery")).toContain("kubectl delete clusters.postgresql.cnpg.io -n shop main");
    expect(next("full-recovery")).not.toContain("`time`");
    expect(next("full-recovery", { recoveryTarget: {} })).toContain("leave `time` out");
    expect(next("major-upgrade")).not.toContain("kubectl delete");
  });

  test("hibernates only when healthy, or when it has begun to", () => {
    const unhealthy = (reason) =>
      cluster({ status: { phase: "Failing over", conditions: conditions({ "cnpg.io/hibernation": { reason } }) } });
    expect([cluster(), unhealthy("DeletingPods"), unhealthy("WaitingForHealthy")].map(canHibernate)).toEqual([
      true,
      true,
      false,
    ]);
  });
});

const waitWith = (client) => new Wait("test", 5, { client, reporter: recorder() });

test("a new image beside a dropped parameter is tried as Helm would send it, and refused with the way out", async () => {
  const { cnpg } = recorded("cnpg-changes").find(({ cnpg }) => cnpg?.includes("at the same time"));
  const deployed = cluster({ spec: { postgresql: { parameters: { work_mem: "8MB" } } } });
  const release = btoa(gzipSync(JSON.stringify({ config: { objects: [deployed] } })).toString("base64"));
  const request = jest.fn(async () => ({ status: 422, body: { message: cnpg } }));
  const client = {
    pathOf: async () => "/main",
    get: async () => cluster(),
    list: async () => [{ data: { release } }],
    request,
  };
  const desired = { ...cluster({ spec: { imageName: "postgresql:18.6" } }), apiVersion: "postgresql.cnpg.io/v1" };

  const refusal = await waitForAdmission(waitWith(client), [desired]).catch((error) => error);
  expect(refusal.message).toContain("first with `image: postgresql:18`");
  expect(request.mock.calls).toMatchObject([
    ["PATCH", "/main?dryRun=All", { body: { spec: { postgresql: { parameters: { work_mem: null } } } } }],
  ]);
});

test.each([
  ["three instances are left alone", 3, {}, undefined],
  ["three that were stopped only wake", 3, { "drydock/stopped": "true" }, ["cnpg.io/hibernation"]],
  ["four are freed from the zone spread", 4, {}, ["cnpg.io/podPatch"]],
  [
    "four that were stopped wake and are freed at once",
    4,
    { "drydock/stopped": "true" },
    ["cnpg.io/hibernation", "cnpg.io/podPatch"],
  ],
  ["a patch that is already there stays", 4, { "cnpg.io/podPatch": "[]" }, undefined],
])("before the wait for health, %s", async (_name, instances, annotations, changed) => {
  let patched;
  const client = {
    get: async () => cluster({ spec: { instances }, annotations }),
    patch: async (_path, { metadata }) => (patched = Object.keys(metadata.annotations)),
  };
  await wakeDatabase(waitWith(client), "shop", "main");
  expect(patched?.filter((key) => key.startsWith("cnpg.io/"))).toEqual(changed);
});

test.each([
  [201, "", undefined],
  [500, 'failed calling webhook "mcluster.cnpg.io"', "waiting"],
  [404, "the server could not find the requested resource", "waiting"],
  [429, "Too many requests", "waiting"],
  [500, "failed to create typed patch object: .spec.typo: field not declared in schema", "failed"],
  [400, 'admission webhook "vcluster.cnpg.io" denied the request', "failed"],
  [404, 'namespaces "shop" not found', "failed"],
  [403, 'User "u" cannot patch resource', "failed"],
])("a dry run answered %i %s: %s", (status, message, state) => {
  expect(judgeAdmission(status, message)?.state).toBe(state);
});

test("a condition counts only for the generation that it saw", () => {
  const gateway = (observedGeneration) =>
    live("Gateway", "gateway", {
      generation: 2,
      status: { conditions: conditions({ Programmed: { status: "True", observedGeneration } }) },
    });
  expect([gateway(1), gateway(2), undefined].map((object) => judgeCondition(object, "Programmed").state)).toEqual([
    "waiting",
    "healthy",
    "failed",
  ]);
});
