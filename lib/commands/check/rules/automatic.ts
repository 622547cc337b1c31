import { CLUSTER_SCOPED } from "../../../model/objects";
import { PROTECTED_NAMESPACES } from "../../../model/reserved";
import type { Field } from "../field";
import type { Subject } from "../subject";
import { karpenterBreaches, RESERVED_TAINTS } from "./karpenter";
import { containersOf, podOf, podSpecOf } from "./pods";
import { where, type Rules } from "./rule";

const GUARDED_RESOURCES = ["nodes", "persistentvolumes", "certificatesigningrequests", "tokenreviews"];

/** The fields that people most often give a number or a boolean, which YAML does not make text. */
function textFieldsOf(subject: Subject): Field[] {
  const { kind, object } = subject;
  const maps = [
    ...[object, podOf(subject)].flatMap((each) => [
      each.get("metadata", "labels"),
      each.get("metadata", "annotations"),
    ]),
    ...(kind === "ConfigMap" ? [object.get("data")] : []),
  ];
  const variables = containersOf(subject).flatMap((container) => container.get("env").items);
  const fields = [
    ...maps.flatMap((map) => map.keys.map((key) => map.get(key))),
    ...variables.map((each) => each.get("value")),
  ];
  // A Pod is its own template.
  return [...new Map(fields.map((field) => [field.path.join(), field])).values()];
}

/** What AKS Automatic itself refuses. Excluding a namespace lifts none of these. */
export const AUTOMATIC: Rules = {
  "protected-namespace": {
    level: "denied",
    fix: "use a namespace of your own; a chart may have a value for it, such as its leader election's",
    breaches: ({ kind, namespace, object }) =>
      PROTECTED_NAMESPACES.includes(namespace) && !CLUSTER_SCOPED.test(kind)
        ? [[object.get("metadata", "namespace"), `nobody may write to ${namespace}`]]
        : [],
  },
  "not-text": {
    level: "denied",
    fix: "put it in quotes",
    breaches: (subject) =>
      where(textFieldsOf(subject), ({ value, path }) => {
        const isText = typeof value !== "number" && typeof value !== "boolean";
        return !isText && `${path.at(-1)} is the ${typeof value} ${value}, and Kubernetes takes only text there`;
      }),
  },
  "node-edit": {
    level: "denied",
    fix: "set labels and taints on a pool",
    breaches: ({ kind, object }) => (kind === "Node" ? [[object, "nodes cannot be edited one by one"]] : []),
  },
  "node-pool": {
    level: "denied",
    fix: "correct that field, and use names, labels and taints of your own; `kubectl explain` describes each field",
    breaches: karpenterBreaches,
  },
  toleration: {
    level: "denied",
    fix: "tolerate only your own pools' taints, by key",
    breaches: (subject) =>
      where(podSpecOf(subject).get("tolerations").items, (toleration) => {
        const key = toleration.get("key").text;
        if (RESERVED_TAINTS.includes(key)) return `${key} is reserved for AKS's own pods`;
        return (
          !key &&
          toleration.get("operator").text === "Exists" &&
          "a toleration without a key also matches the system nodes"
        );
      }),
  },
  scheduler: {
    level: "denied",
    fix: "remove schedulerName",
    breaches: (subject) =>
      where(
        [podSpecOf(subject).get("schedulerName")],
        ({ text }) => !["", "default-scheduler"].includes(text) && `${text} is a custom scheduler`,
      ),
  },
  windows: {
    level: "required",
    fix: "use a Linux image, or turn this workload off",
    breaches: (subject) =>
      where(
        [podSpecOf(subject).get("nodeSelector", "kubernetes.io/os"), podSpecOf(subject).get("os", "name")],
        ({ text }) => text === "windows" && "AKS Automatic has no Windows nodes, so these pods would never run",
      ),
  },
  "external-ips": {
    level: "denied",
    fix: "use a Service of type LoadBalancer, or give the app a host",
    breaches: ({ kind, object }) =>
      where(
        kind === "Service" ? [object.get("spec", "externalIPs")] : [],
        ({ items }) => items.length > 0 && "it sets externalIPs",
      ),
  },
  "nodes-proxy": {
    level: "denied",
    fix: "grant nodes/metrics or nodes/stats in its place",
    breaches: ({ kind, object }) =>
      where(
        /^(Cluster)?Role$/.test(kind) ? object.get("rules").items : [],
        (rule) => rule.get("resources").texts.includes("nodes/proxy") && "it grants nodes/proxy",
      ),
  },
  "privileged-binding": {
    // AKS refuses bindings to some privileged roles; the list here is inferred, not AKS's own.
    level: "doubted",
    fix: "bind a role that has only the rights needed",
    breaches: ({ kind, object }) =>
      where(
        /^(Cluster)?RoleBinding$/.test(kind) && object.get("roleRef", "kind").text === "ClusterRole"
          ? [object.get("roleRef", "name")]
          : [],
        ({ text }) =>
          /^(cluster-admin|system:(node|kubelet-api-admin|kube-controller-manager|controller:.*))$/.test(text) &&
          `AKS may refuse a binding to ${text}`,
      ),
  },
  "webhook-target": {
    level: "denied",
    fix: `name the resources that it mutates, leaving out ${GUARDED_RESOURCES.join(", ")}`,
    breaches: ({ kind, object }) => {
      const webhooks = kind === "MutatingWebhookConfiguration" ? object.get("webhooks").items : [];
      return where(
        webhooks.flatMap((webhook) => webhook.get("rules").items),
        (rule) => {
          const builtIn = rule
            .get("apiGroups")
            .texts.some((group) => /^(|\*|(certificates|authentication)\.k8s\.io)$/.test(group));
          const reachesClusterScope = rule.get("scope").text !== "Namespaced";
          const guarded = rule
            .get("resources")
            .texts.find((name) => ["*", ...GUARDED_RESOURCES].includes(name.replace(/\/.*/, "")));
          return builtIn && reachesClusterScope && guarded && `it would mutate ${guarded}`;
        },
      );
    },
  },
};
