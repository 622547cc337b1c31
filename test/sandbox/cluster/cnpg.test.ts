import { instancePod } from "../../../sandbox/cluster/operators/cnpg/objects";
import { serverRefusal } from "../../../sandbox/cluster/operators/cnpg/server";
import { majorOf } from "../../../sandbox/cluster/operators/cnpg/types";
import { CNPG_REVIEWERS } from "../../../sandbox/cluster/operators/cnpg/webhooks";
import { clusterWith, recorded, releasesFor, withoutUpdateMethod } from "../../support/cnpg";
import { withOwners } from "../../upstream/cnpg-cases";

const [plain] = releasesFor([{ backup: true }]);

function admit(sent, oldObject = undefined) {
  const review = (verb, object) =>
    CNPG_REVIEWERS.get(`/${verb}-postgresql-cnpg-io-v1-${sent.kind.toLowerCase()}`)?.({ object, oldObject });
  const stored = { ...sent, spec: review("mutate", sent)?.spec ?? sent.spec };
  const { denial, warnings } = review("validate", stored);
  return { stored, cnpg: denial?.message, warnings };
}

describe("the stand-in webhook answers in the real one's words", () => {
  test("for a new Cluster", () => {
    const answers = recorded("cnpg-clusters");
    expect(answers.map((answer) => ({ ...answer, cnpg: admit(clusterWith(plain, answer.settings)).cnpg }))).toEqual(
      answers,
    );
  });

  test("for a change", () => {
    const answers = recorded("cnpg-changes");
    const [before, after] = ["from", "to"].map((end) => releasesFor(answers.map((change) => change[end])));
    const ours = answers.map((answer, n) => {
      const { stored } = admit((answer.legacy ? withoutUpdateMethod(before[n]) : before[n])[0]);
      const status = { pgDataImageInfo: { majorVersion: majorOf(stored) } };
      return { ...answer, cnpg: admit(after[n][0], { ...stored, status }).cnpg };
    });
    expect(ours).toEqual(answers);
  });

  test("for the owners of further databases", () => {
    const answers = recorded("cnpg-owners");
    expect(answers.map(({ names }) => ({ names, cnpg: admit(withOwners(plain, names)).cnpg }))).toEqual(answers);
  });

  test("for a Backup", () => {
    const answers = recorded("cnpg-backups");
    const denialOf = (spec) => admit({ kind: "Backup", metadata: { name: "main-1" }, spec }).cnpg;
    expect(answers.map(({ spec }) => ({ spec, cnpg: denialOf(spec) }))).toEqual(answers);
  });

  test("for a schedule", () => {
    const answers = recorded("cnpg-schedules");
    const backup = plain.find(({ kind }) => kind === "ScheduledBackup");
    expect(
      answers.map((answer) => ({ ...answer, cnpg: admit({ ...backup, spec: { schedule: answer.schedule } }).cnpg })),
    ).toEqual(answers);
  });
});

test("an instance crashes only where the real PostgreSQL did, and starts where it did not only with a warning", () => {
  const admitted = recorded("cnpg-clusters")
    .filter(({ cnpg }) => !cnpg)
    .map((answer) => ({ ...answer, ...admit(clusterWith(plain, answer.settings)) }));
  const crashing = admitted.filter(({ stored }) => serverRefusal(stored));
  expect(crashing.length).toBeGreaterThan(15);
  expect(crashing.filter(({ postgres }) => !postgres).map(({ settings }) => settings)).toEqual([]);
  const unnoticed = admitted.filter((answer) => answer.postgres && !crashing.includes(answer) && !answer.warnings);
  expect(unnoticed.map(({ settings }) => settings)).toEqual([]);
  expect(instancePod(crashing[0].stored, "db0-1", true).spec.containers[0].command).toEqual(["false"]);
});
