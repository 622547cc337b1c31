import { withKube } from "../../lib/clients/kube/client";
import { runGate } from "../../lib/runtime/gate/run";
import { recorder } from "./context";

export function runGateOn(target, settings, reporter = recorder()) {
  return withKube(target, (client) => runGate({ client, reporter }, settings));
}

/** Runs the gate. Each step is taken when the gate says that it waits for that; all must be taken. */
export async function runGateWith(target, settings, steps) {
  const remaining = [...steps];
  const acting = [];
  const reporter = recorder((line) => {
    if (remaining[0]?.[0].test(line)) acting.push(remaining.shift()[1]());
  });
  const defaults = { namespaces: ["shop"], timeoutSeconds: 30, settleSeconds: 1 };
  const report = await runGateOn(target, { ...defaults, ...settings }, reporter);
  await Promise.all(acting);
  expect({ waits: remaining.map(([wait]) => wait), report }).toEqual({ waits: [], report });
  return report;
}
