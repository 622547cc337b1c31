import {
  type ITerraformDependable,
  type LocalExecProvisioner,
  TerraformLocal,
  type TerraformResource,
  TerraformStack,
  Token,
} from "cdktf";
import type { Construct } from "constructs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import type { KubeObject, KubeTarget } from "../../lib/clients/kube/contract";
import { DEFAULTS } from "../../lib/model/defaults";
import { CLUSTER_VARIABLE, type Task, TASK_VARIABLE } from "../../lib/runtime/contract";
import { runtimePath } from "../assets";
import { describeAs } from "../terraform/describe";
import { TerraformData } from "../terraform/terraform-data";
import { json, literal } from "../terraform/text";

/** How to reach a cluster: `{ kubeconfig, context }`, or `AksAutomatic.lookup(...).access()`. */
export type ClusterAccess = KubeTarget & {
  /** Any value that changes when the cluster is re-created. Every wait then runs again. @default none */
  readonly identity?: string;
};

export interface InClusterProps {
  readonly cluster: ClusterAccess;
  /** CDKTF ignores `node.addDependency`, so order is passed in. */
  readonly dependsOn?: ITerraformDependable[];
}

/** What the runtime signs in with. */
export function targetOf(cluster: ClusterAccess): KubeTarget {
  if (!("kubeconfig" in cluster)) {
    return { server: cluster.server, certificateAuthorityData: cluster.certificateAuthorityData, exec: cluster.exec };
  }
  // Terraform runs in the stack's folder, not where the path was typed.
  const { kubeconfig, context } = cluster;
  const path = Token.isUnresolved(kubeconfig) ? kubeconfig : resolve(kubeconfig.replace(/^~(?=[\\/])/, homedir()));
  return { kubeconfig: literal(path), context: context && literal(context) };
}

/** A cluster's target, written once for all the waits of a stack. */
class SharedTarget extends TerraformLocal {
  private constructor(
    stack: Construct,
    id: string,
    private readonly cluster: ClusterAccess,
  ) {
    super(stack, id, targetOf(cluster));
  }

  static addressOf(scope: Construct, cluster: ClusterAccess): string {
    const stack = TerraformStack.of(scope);
    const all = stack.node.children.filter((child) => child instanceof SharedTarget);
    const found = all.find((each) => each.cluster === cluster);
    return `local.${(found ?? new SharedTarget(stack, `drydock-target-${all.length + 1}`, cluster)).friendlyUniqueId}`;
  }
}

/** Linux passes at most 128 KiB in one argument or variable. A token or an expression is never cut. */
export function inPieces(text: string): string[] {
  return text.match(/(?:\$\{[^}]*\}|[^]){1,30000}/gu) ?? [];
}

/** @param target An expression. A destroy can read nothing but its own resource. */
export function provisionerFor(scope: Construct, task: string, target = "self.input"): LocalExecProvisioner {
  const pieces = inPieces(task).map((piece, index) => [
    index === 0 ? TASK_VARIABLE : `${TASK_VARIABLE}_${index}`,
    piece,
  ]);
  return {
    type: "local-exec",
    // No shell: one would outlive Ctrl-C, and differ on Windows.
    interpreter: ["node"],
    command: runtimePath(scope),
    environment: { ...Object.fromEntries(pieces), [CLUSTER_VARIABLE]: `\${jsonencode(${target})}` },
  };
}

interface WaitProps extends InClusterProps {
  readonly task: Task;
  /** Run again when this changes, though the task has not. */
  readonly trigger?: string;
}

function withoutDeadlines(task: Task): object {
  if (task.kind === "all") return { ...task, tasks: task.tasks.map(withoutDeadlines) };
  const kept = Object.fromEntries(Object.entries(task).filter(([key]) => !key.endsWith("Seconds")));
  return task.kind === "workflow" ? { ...kept, needs: task.needs.map(withoutDeadlines) } : kept;
}

/**
 * A step in Terraform's graph that ends when the cluster has reached a state. It is a resource of its own so that a
 * timeout taints the wait, never the thing waited for.
 */
export class Wait extends TerraformData {
  readonly task: Task;

  constructor(scope: Construct, id: string, { cluster, task, trigger, dependsOn }: WaitProps) {
    super(scope, id, {
      // Terraform writes the whole state after every step, so it has the target once. Older states have it in each wait.
      ...(task.kind === "access" ? { input: targetOf(cluster) } : { lifecycle: { ignoreChanges: ["input"] } }),
      triggersReplace: { task: json(withoutDeadlines(task)), cluster: cluster.identity, trigger },
      provisioners: [provisionerFor(scope, json(task), SharedTarget.addressOf(scope, cluster))],
      dependsOn,
    });
    this.task = task;
    if (task.kind === "gate" || task.kind === "access") describeAs(this, { role: task.kind });
  }
}

/** A wait for health. Whatever depends on it asks again before it changes, since it may have passed months ago. */
export class HealthWait extends Wait {}

/** Waits until a condition holds on one of a release's objects. */
export function untilCondition(
  scope: Construct,
  cluster: ClusterAccess,
  release: TerraformResource,
  object: KubeObject,
  condition: string,
): Wait {
  const task = { kind: "condition", object, condition, timeoutSeconds: DEFAULTS.timeoutSeconds } as const;
  return describeAs(new Wait(scope, "healthy", { cluster, task, dependsOn: [release] }), { role: "health", release });
}
