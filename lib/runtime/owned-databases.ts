import type { DatabaseTask } from "./contract";
import type { HealthCheck } from "./wait";

export function withOwnedDatabases(check: HealthCheck, _task: DatabaseTask): HealthCheck {
  return check;
}
