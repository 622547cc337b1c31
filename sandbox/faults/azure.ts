import { CLUSTER, EXEMPTION, parseId, ROLE_ASSIGNMENT, same } from "../arm/ids";
import { SKIP_TOKEN } from "../arm/pages";
import { ArmError, failure, merge, textField, type ArmRequest, type ArmResponse } from "../arm/protocol";
import type { ArmResource, Store } from "../arm/store";
import { SAFEGUARDS_ASSIGNMENT } from "../arm/types/cluster";
import type { Write } from "../arm/types/resource-type";
import type { ArmedFaults } from "./catalogue";

const SERVER_ERROR = "Encountered internal server error.";
const LATE_PRINCIPAL_MS = 8000;
const LATE_ASSIGNMENT_MS = 10_000;
/** So that it appears even if nothing asks for it. */
const LATEST_ASSIGNMENT_MS = 60_000;

/** What goes wrong in Resource Manager and the resource providers. */
export class AzureFaults {
  private calls = 0;
  /** Calls that were turned away, whose retry gets through. */
  private readonly rejected = new Set<string>();
  private principalsKnownAt = 0;
  /** The clusters whose last write failed before they had a control plane. */
  private readonly unfinished = new Set<string>();
  private readonly lateAssignments = new Map<string, () => void>();

  constructor(
    private readonly armed: ArmedFaults,
    private readonly store: Store,
  ) {}

  /** An answer to give in the place of Resource Manager's. */
  intercept({ method, path, query }: ArmRequest): ArmResponse | undefined {
    if (/\/Microsoft\.Authorization\/policyAssignments/i.test(path)) this.assignmentNeeded();
    if (query.has(SKIP_TOKEN) && this.armed.take("arm-list-breaks")) {
      return { ...failure(500, "InternalServerError", SERVER_ERROR), headers: { "Retry-After": "1" } };
    }
    const call = `${method} ${path}`;
    if (this.rejected.delete(call)) return undefined;
    const reject = (status: number, code: string, message: string): ArmResponse => {
      this.rejected.add(call);
      return { ...failure(status, code, message), headers: { "Retry-After": "1" } };
    };
    this.calls += 1;
    if (this.calls % 5 === 0 && this.armed.take("arm-throttling")) {
      return reject(429, "SubscriptionRequestsThrottled", "The number of requests exceeded the limit.");
    }
    if (this.calls % 7 !== 0 || !this.armed.take("arm-errors")) return undefined;
    return this.calls % 2 === 0
      ? reject(500, "InternalServerError", SERVER_ERROR)
      : reject(503, "ServiceUnavailable", "The service is unavailable. Try again later.");
  }

  beforeKubeconfig({ id }: ArmResource): void {
    if (!this.unfinished.has(id) && !this.armed.take("control-plane-lost")) return;
    throw new ArmError(404, "ControlPlaneNotFound", "Could not find control plane.");
  }

  beforeWrite({ target, body }: Write): void {
    if (same(target.type, EXEMPTION)) this.assignmentNeeded();
    if (!same(target.type, ROLE_ASSIGNMENT)) return;
    if (this.armed.take("late-principal")) this.principalsKnownAt = Date.now() + LATE_PRINCIPAL_MS;
    if (Date.now() >= this.principalsKnownAt) return;
    const principal = textField(body, "properties.principalId");
    throw new ArmError(400, "PrincipalNotFound", `Principal ${principal} does not exist in the directory.`);
  }

  /** As on Azure, a cluster whose write fails is left behind in the state Failed. */
  afterWrite({ target, previous }: Write): void {
    const cluster = this.store.get(target.id);
    if (!cluster || !same(target.type, CLUSTER)) return;
    const fail = (left: ArmResource, code: string, message: string): never => {
      this.store.set(target.id, merge(left, { properties: { provisioningState: "Failed" } }));
      throw new ArmError(400, code, message);
    };
    this.unfinished.delete(cluster.id);
    if (!previous && this.armed.take("cluster-create-fails-early")) {
      this.unfinished.add(cluster.id);
      fail(cluster, "AksCapacityHeavyUsage", `AKS is experiencing heavy usage in region ${cluster.location}.`);
    }
    if (!previous && this.armed.take("late-safeguards-assignment")) this.withholdAssignment(cluster);
    if (!previous && this.armed.take("cluster-create-fails-once")) {
      const message =
        "Allocation failed. VM(s) with the following constraints cannot be allocated, because the condition is too restrictive. Please remove some constraints and try again. Constraints applied are: Availability Zone, VM Size.";
      fail(cluster, "OverconstrainedZonalAllocationRequest", message);
    }
    if (previous && this.armed.take("cluster-update-fails-once")) {
      fail(previous, "UpgradeFailed", "Drain of a node did not complete. Please retry the operation.");
    }
    if (this.armed.take("auto-upgrade")) this.upgrade(cluster);
  }

  upgrade(cluster: ArmResource): void {
    const next = `1.${Number(textField(cluster, "properties.currentKubernetesVersion").split(".")[1]) + 1}.1`;
    const properties = { kubernetesVersion: next, currentKubernetesVersion: next };
    this.store.set(cluster.id, merge(cluster, { properties }));
  }

  private withholdAssignment(cluster: ArmResource): void {
    const id = cluster.id + SAFEGUARDS_ASSIGNMENT;
    const assignment = this.store.require(parseId(id));
    this.store.delete(id);
    const appear = (): void => {
      if (this.lateAssignments.delete(id) && this.store.get(cluster.id)) this.store.set(id, assignment);
    };
    this.lateAssignments.set(id, appear);
    setTimeout(appear, LATEST_ASSIGNMENT_MS).unref();
  }

  private assignmentNeeded(): void {
    for (const appear of this.lateAssignments.values()) setTimeout(appear, LATE_ASSIGNMENT_MS).unref();
  }
}
