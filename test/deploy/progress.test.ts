import { LiveProgress } from "../../lib/cli/progress";

function watch(stream) {
  jest.useFakeTimers();
  const written = [];
  const progress = new LiveProgress({ ...stream, write: (text) => written.push(text) });
  return { progress, written };
}
afterEach(() => jest.useRealTimers());

test("a log gets a line for each event, and a heartbeat only while something is quiet", () => {
  const { progress, written } = watch({});
  const activity = progress.begin("dev-infra  cluster");
  jest.advanceTimersByTime(45_000);
  progress.line(`done in ${activity.end()}`);
  jest.advanceTimersByTime(120_000);
  expect(written).toEqual(["    30s  still under way: dev-infra  cluster (30s)\n", "    45s  done in 45\n"]);
});

test("a terminal gets a view that fits it, with each wait's last word", () => {
  process.env.TERM = "xterm";
  const { progress, written } = watch({ isTTY: true, rows: 6, columns: 40 });
  progress.begin("gate").note = "waiting for the exemption to reach the cluster";
  for (const name of ["a", "b", "c"]) progress.begin(name);
  jest.advanceTimersByTime(12_000);
  expect(written.at(-1)).toContain("      …  12s  waiting for the exemption\n      …  a (12s)\n         and 2 more\n");
});
