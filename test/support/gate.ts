import { runGateForReport } from "../../lib/runtime/gate/run";

/** Runs the gate. Each step is taken when the gate says that it waits for that; all must be taken. */
export async function runGateWith(target, settings, steps) {
  const remaining = [...steps];
  const acting = [];
  const printed = jest.spyOn(console, "error").mockImplementation((line) => {
    if (remaining[0]?.[0].test(line)) acting.push(remaining.shift()[1]());
  });
  const defaults = { namespaces: ["shop"], timeoutSeconds: 30, settleSeconds: 1 };
  const report = await runGateForReport(target, { ...defaults, ...settings }).finally(() =>
    printed.mockImplementation(() => {}),
  );
  await Promise.all(acting);
  expect({ waits: remaining.map(([wait]) => wait), report }).toEqual({ waits: [], report });
  return report;
}
