import type { Explanation } from "../../errors";
import type { Cause } from "./judge";

interface CauseText {
  /** Completes "waiting for". Causes that end the gate at once have none. */
  readonly awaited?: string;
  readonly problem: string;
  readonly likely?: string;
  readonly next: string;
}

interface Context {
  readonly host: string;
  readonly namespace: string;
  /** The refused object and the rules that refused it. */
  readonly refused?: string;
  readonly refusers?: string;
}

export function explain(cause: Cause, { host, namespace, refused, refusers }: Context): CauseText {
  const explanations: Record<Cause, CauseText> = {
    exemption: {
      awaited: `the probe exemption to reach namespace ${namespace}`,
      problem: `namespace ${namespace} still refuses workloads without probes`,
      likely: "infra-access, which holds the exemption, is not deployed, or Azure Policy has not synced it yet",
      next: "have someone who may write policy exemptions deploy infra-access, then run this again",
    },
    exclusion: {
      awaited: `Safeguards to stop judging namespace ${namespace}`,
      problem: `Safeguards still judges the excluded namespace ${namespace}`,
      likely: "infra-access, which holds the exclusions, is not deployed, or Azure Policy has not synced them yet",
      next: "list it under safeguards.excludedNamespaces, deploy infra-access, then run this again",
    },
    "policy-absent": {
      awaited: `Azure Policy to be loaded for namespace ${namespace}`,
      problem: `no policy objects to the image tag latest in namespace ${namespace}`,
      likely: "Azure Policy has not reached Gatekeeper, its webhook is failing open, or the namespace is excluded",
      next: "look at `kubectl get constraints` and the pods in gatekeeper-system; declare an excluded namespace as one",
    },
    "control-masked": {
      awaited: `the control to get past ${refusers} in namespace ${namespace}`,
      problem: `${refusers} refuses the control in namespace ${namespace}, which hides what Azure Policy would say`,
      next: "exempt Pods named drydock-gate-* from it, or name it as the gate's control rule",
    },
    "replicas-disagree": {
      awaited: `Gatekeeper's replicas to agree about namespace ${namespace}`,
      problem: `the same question gets different answers in namespace ${namespace}`,
      likely: "a Gatekeeper replica has not loaded the current policy or the exemption of infra-access, or fails open",
      next: "look at the pods in gatekeeper-system, then run this again",
    },
    "webhook-silent": {
      awaited: `Gatekeeper's webhook to answer in namespace ${namespace}`,
      problem: `only Gatekeeper's generated policies answer in namespace ${namespace}, and its webhook does not`,
      likely: "the webhook is down and failing open, which hides every rule that has no generated policy",
      next: "look at the pods in gatekeeper-system, then run this again",
    },
    "slow-admission": {
      awaited: `admission to answer promptly in namespace ${namespace}`,
      problem: `admissions in namespace ${namespace} are seconds slower than denials`,
      likely: "a webhook times out and fails open, so they prove nothing",
      next: "look at the pods behind `kubectl get validatingwebhookconfigurations`, then run this again",
    },
    settling: {
      awaited: "the policy that has just appeared to hold",
      problem: "policy has appeared, but has not held for the settling time",
      next: "run this again, or allow a longer timeout",
    },
    "azure-rbac": {
      awaited: "an Azure role assignment to reach the cluster",
      problem: `Azure RBAC still refuses this caller on ${host}`,
      likely: "the caller lacks the role Azure Kubernetes Service RBAC Cluster Admin, which infra-access grants",
      next: "list the caller, or a group of theirs, under access.clusterAdmins, deploy infra-access, then run this again",
    },
    "service-account": {
      awaited: `the ServiceAccount of namespace ${namespace}`,
      problem: `namespace ${namespace} still lacks the Pod's ServiceAccount`,
      likely: "the cluster's controller manager is not running",
      next: `look at \`kubectl get serviceaccounts --namespace ${namespace}\``,
    },
    unreachable: {
      awaited: `${host} to accept a connection`,
      problem: `cannot reach ${host}`,
      likely: "the cluster is stopped or private, or its authorized IP ranges leave this machine out",
      next: "check the address, the network and any proxy, then run this again",
    },
    unavailable: {
      awaited: `a usable answer from ${host}`,
      problem: `${host} gives no usable answer`,
      likely: "the API server, a webhook or a proxy before them is down or overloaded",
      next: "look at the cluster's health, then run this again",
    },
    denied: {
      problem: `${refusers} refuses the ${refused} in namespace ${namespace}, and waiting will not change that`,
      next: "change that rule, or the gate's subject if the real workload differs from it",
    },
    "namespace-missing": { problem: `namespace ${namespace} does not exist`, next: "create it, or correct its name" },
    "namespace-terminating": {
      problem: `namespace ${namespace} is being deleted`,
      next: "let it finish, create it again, then run this again",
    },
    forbidden: {
      problem: `${host} forbids the request`,
      next: "fix what the answer names; a missing right comes with the role Azure Kubernetes Service RBAC Cluster Admin, from infra-access",
    },
    credentials: {
      problem: `cannot sign in to ${host}`,
      next: "check the credentials (for AKS: kubelogin on PATH, and `az login`), then run this again",
    },
    tls: {
      problem: `cannot set up TLS with ${host}`,
      next: "check the kubeconfig's certificates; a cluster that was made again has new ones",
    },
    unexpected: {
      problem: `${host} rejects the request itself`,
      next: "check that the address is a Kubernetes API server, and that the gate's subject is a valid Pod",
    },
  };
  return explanations[cause];
}

export function explanationOf({ likely, next }: CauseText, lastAnswer = "none"): Explanation {
  return { details: [`last answer: ${lastAnswer}`, ...(likely ? [`likely cause: ${likely}`] : [])], next };
}
