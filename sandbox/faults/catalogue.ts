/** Faults that happen once each time they are armed. */
const SINGLE = {
  "cluster-create-fails-once": "creating a cluster fails for lack of capacity in its zones",
  "cluster-create-fails-early": "creating a cluster fails before it has a control plane",
  "cluster-update-fails-once": "updating a cluster fails",
  "late-principal": "role assignments are refused for 8 seconds, as their principal has not replicated",
  "late-safeguards-assignment": "a new cluster's Safeguards assignment appears 10 seconds after it is first needed",
  "api-server-restart": "the API server restarts in the middle of a Helm install",
  "helm-timeout": "a Helm install times out and leaves a failed release",
  "auto-upgrade": "AKS moves the cluster to the next minor version",
  "cluster-deleted": "someone deletes the cluster by hand",
  "cluster-recreated": "someone deletes the cluster and makes an empty one of the same name",
  "interrupt-infra": "Ctrl-C, when the cluster is written but Terraform has not been told",
  "interrupt-infra-access": "Ctrl-C, when a grant is written but Terraform has not been told",
  "interrupt-software": "Ctrl-C, while a Helm install is pending",
  "kill-infra": "kill -9, when the cluster is written but Terraform has not been told",
  "kill-infra-access": "kill -9, when a grant is written but Terraform has not been told",
  "kill-software": "kill -9, while a Helm install is pending",
  "stale-lock": "a run on another machine died holding a state lock (implies --remote-state)",
} as const;

/** Faults that last until they are cleared. */
const LASTING = {
  "arm-throttling": "every fifth call to Resource Manager gets 429",
  "arm-errors": "every seventh call to Resource Manager gets 500 or 503",
  "arm-list-breaks": "Resource Manager answers the first page of a list, and every later one with 500",
  "control-plane-lost": "Azure finds no control plane when it is asked for a cluster's kubeconfig",
  "slow-role-propagation": "a cluster role takes a further 30 seconds to propagate",
  "database-never-ready": "PostgreSQL instances start and never become ready",
} as const;

export const FAULTS = { ...SINGLE, ...LASTING };
export type Fault = keyof typeof FAULTS;

export function isLasting(fault: Fault): boolean {
  return fault in LASTING;
}

export class ArmedFaults extends Set<Fault> {
  /** Every time that a fault happened, in order; a lasting one is not listed. */
  readonly struck: Fault[] = [];

  /** Whether the fault is to happen now. */
  take(fault: Fault): boolean {
    if (isLasting(fault)) return this.has(fault);
    if (!this.delete(fault)) return false;
    this.struck.push(fault);
    return true;
  }
}
