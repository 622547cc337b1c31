/** What applies where the file and the props are silent. The constructs, the rules and the manual all take it from here. */
export const DEFAULTS = {
  timeoutSeconds: 600,
  // These two are recorded in users' state, and cannot change.
  systemPool: { vmSize: "Standard_D4lds_v5", zones: [1, 2, 3] },
  serviceCidr: "10.0.0.0/16",
  gate: { timeoutSeconds: 1200, accessTimeoutSeconds: 600, settleSeconds: 10 },
  pool: { families: ["D"], vcpus: [4, 8] },
  database: { instances: 3, storage: "8Gi", cpu: "500m", memory: "1Gi", timeoutSeconds: 1200 },
  backup: { schedule: "0 2 * * *", retention: "30d" },
  image: { replicas: 2, port: 8080, cpu: "100m", memory: "128Mi" },
  /** Each replica has disks of its own, so a second one is not a copy of the first. */
  stateful: { replicas: 1 },
  autoscale: { cpu: 70 },
  chart: { port: 80 },
};
