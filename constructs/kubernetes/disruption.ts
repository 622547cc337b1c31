import type { MaintenanceWindow } from "../../lib/model/environment";

const DAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const DAY_MINUTES = 24 * 60;
const WEEK_HOURS = 7 * 24;

/** `02:30` or `-05:00` in minutes, or NaN. */
function minutes(time: string): number {
  const [, sign, hour, minute] = /^([-+]?)([01]?\d|2[0-3]):([0-5]\d)$/.exec(time) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hour) * 60 + Number(minute));
}

export function isWindow({ day, start, hours, utcOffset }: MaintenanceWindow): boolean {
  const lasts = Number.isInteger(hours) && hours >= 4 && hours <= 24;
  return DAYS.includes(day) && minutes(start) >= 0 && !Number.isNaN(minutes(utcOffset)) && lasts;
}

/** A budget can only forbid, so this one lasts from the window's end to its next start. Karpenter's clock is UTC. */
function closedOutside({ day, start, hours, utcOffset }: MaintenanceWindow): object {
  // Counted from the Sunday a week before, so that an offset cannot make it negative.
  const end = (DAYS.indexOf(day) + 7) * DAY_MINUTES + minutes(start) - minutes(utcOffset) + hours * 60;
  const schedule = `${end % 60} ${Math.floor(end / 60) % 24} * * ${Math.floor(end / DAY_MINUTES) % 7}`;
  return { nodes: "0", reasons: ["Drifted"], schedule, duration: `${WEEK_HOURS - hours}h` };
}

/** Empty nodes go at any time. Those that have drifted, as an upgrade makes them, are replaced in the window. */
export function disruption(maintenance?: MaintenanceWindow): object {
  return {
    consolidationPolicy: "WhenEmpty",
    consolidateAfter: "5m",
    budgets: [{ nodes: "10%" }, ...(maintenance ? [closedOutside(maintenance)] : [])],
  };
}

export const NODE_LIFETIME = {
  // Expiry heeds no budget, and would drain nodes that were made together all at once.
  expireAfter: "Never",
  // Without it, Karpenter never starts on a node whose pod a disruption budget holds, as a primary's always does. With
  // it, the node is tainted, and CNPG switches over. A pod that stays is deleted its own grace period before the end,
  // and CNPG's is 30 minutes.
  terminationGracePeriod: "2h",
} as const;
