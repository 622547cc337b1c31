import { gzipSync } from "node:zlib";
import { podTrouble } from "../../lib/runtime/health/pod";
import { judgeWorkloads } from "../../lib/runtime/health/workload";
import { retryFailedJob } from "../../lib/runtime/jobs";
import { Wait } from "../../lib/runtime/wait";
import { recorder } from "../support/context";
import { conditions, live, stuck, warning } from "./objects";

const WATCHED = { "drydock/watched": "true" };
const at = (hour) => `2026-01-01T0${hour}:00:00Z`;
const job = (name, state, metadata = {}) =>
  live("Job", name, { status: { conditions: conditions(state ? { [state]: "True" } : {}) }, ...metadata });
const exited = (exitCode, message) => [{ state: { terminated: { exitCode, reason: "Error", message } } }];
const failedPod = (name, owner, hour, status) =>
  live("Pod", name, { owner, creationTimestamp: at(hour), status: { phase: "Failed", ...status } });
const judge = (workload, ...others) => judgeWorkloads([workload], [workload, ...others]);

test("a failed Job gives its newest pod's exit code and last lines, and not its sidecar's", () => {
  const log = "1\n2\n3\n\u001b[31mno such table\u001b[0m\r\n\n  at a\n  at b\n  at c\n  at d\n";
  const newest = failedPod("a", "migrate", 2, {
    initContainerStatuses: exited(137),
    containerStatuses: exited(3, log),
  });
  const older = failedPod("b", "migrate", 1, { containerStatuses: exited(9) });
  expect(judge(job("migrate", "Failed", { annotations: WATCHED }), newest, older)).toMatchObject({
    state: "failed",
    reason: "Job migrate: failed; pod a ended with exit code 3: no such table | at a | at b | at c | at d",
    next: "kubectl logs -n shop job/migrate (the next deployment runs it again)",
  });
  expect(judge(job("migrate"), older)).toMatchObject({ state: "waiting", reason: expect.stringContaining("code 9") });
});

describe("a CronJob never holds up a deployment", () => {
  const cron = live("CronJob", "report", { spec: { schedule: "0 * * * *" } });
  const run = (hour, state) => job(`run-${hour}`, state, { owner: "report", creationTimestamp: at(hour) });
  const pulling = live("Pod", "p", { owner: "run-2", status: stuck("ImagePullBackOff", "not found") });
  const refusal = warning("report", "FailedCreate", "denied the request", at(2));

  test.each([
    ["before its first run", [], "it has not run yet", undefined],
    ["after a failure that a later run made good", [run(2, "Complete"), run(1, "Failed")], "is complete", undefined],
    ["after a failure", [run(2, "Failed"), run(1, "Complete")], `its last run, at ${at(2)}, failed`, true],
    ["while the run after a failure goes on", [run(1, "Failed"), run(2)], "failed", true],
    ["while a run goes on", [run(1, "Complete"), run(2)], `running since ${at(2)}`, undefined],
    ["while a run cannot start", [run(1, "Complete"), run(2), pulling], "holds up later ones", true],
    ["when its Job was refused", [run(1, "Complete"), refusal], "was refused: denied", true],
    ["after a refusal that is over", [run(3, "Complete"), refusal], "is complete", undefined],
  ])("%s", (_name, objects, reason, degraded) => {
    const verdict = judge(cron, ...objects);
    expect(verdict).toMatchObject({ state: "healthy", reason: expect.stringContaining(reason) });
    expect(verdict.degraded).toBe(degraded);
  });
});

test.each([
  ["shop.azurecr.io/api:1", "401 Unauthorized", /shop\.azurecr\.io.*`registries`.*infra-access/],
  ["shop.azurecr.io/api:1", "api:1: not found, failed to authorize: 401 Unauthorized", /correct the image's name/],
  ["ghcr.io/shop.azurecr.io/api:1", "403 Forbidden", /correct the image's name/],
])("advice on pulling %s, when told %s", (image, message, advice) => {
  expect(podTrouble(live("Pod", "p", { status: stuck("ErrImagePull", message, { image }) }), []).next).toMatch(advice);
});

describe("before its wait, a Job", () => {
  /** The writes that are made, to a cluster that holds this Job. */
  async function writesFor(found, spec = {}) {
    const declared = { apiVersion: "batch/v1", kind: "Job", metadata: { name: "migrate-1" }, spec };
    const release = btoa(gzipSync(JSON.stringify({ manifest: JSON.stringify(declared) })).toString("base64"));
    const writes = [];
    const client = {
      list: async () => [{ metadata: {}, data: { release } }],
      get: async () => found,
      delete: async (path) => void (writes.push(`delete ${path.split("/").at(-1)}`), (found = undefined)),
      create: async (_path, { metadata }) =>
        writes.push(`create for ${metadata.annotations["meta.helm.sh/release-name"]}`),
      patch: async (_path, { metadata }) => writes.push(`mark ${Object.keys(metadata.annotations)}`),
    };
    const wait = new Wait("job", 10, { client, reporter: recorder() });
    await retryFailedJob(wait, { kind: "job", namespace: "shop", name: "migrate" });
    return writes;
  }
  const [create, mark] = ["create for migrate", "mark drydock/watched"];
  const watched = (state) => job("migrate-1", state, { annotations: WATCHED });

  test.each([
    ["that is complete is left alone", watched("Complete"), []],
    ["that still runs is not interrupted", watched(), [mark]],
    ["that has only just failed is not run twice", job("migrate-1", "Failed"), [mark]],
    [
      "that failed before is made anew",
      watched("Failed"),
      ["delete migrate-1?propagationPolicy=Foreground", create, mark],
    ],
    ["that an interrupted retry had deleted is made", undefined, [create, mark]],
  ])("%s", async (_name, found, writes) => {
    expect(await writesFor(found)).toEqual(writes);
  });

  test("that has cleared itself away is not taken for complete", async () => {
    expect(await writesFor(undefined, { ttlSecondsAfterFinished: 0 })).toEqual([create, mark]);
  });
});
