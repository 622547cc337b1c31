import { quote } from "../../../config/finding";
import { imageTag, unpinned } from "../../../model/image";
import type { Field } from "../field";
import type { Subject } from "../subject";
import { containersOf, ownerOf, podOf, podSpecOf } from "./pods";
import { CLUSTER, REQUESTS } from "./requests";
import { where, type Breach, type Rules } from "./rule";

/** AKS describes an untagged image as one with no colon, so a registry's port may pass for a tag. */
function unpinnedImages(subject: Subject, doubted: boolean): Breach[] {
  const images = containersOf(subject).map((container) => container.get("image"));
  if (subject.kind === CLUSTER) images.push(subject.object.get("spec", "imageName"));
  return where(images, ({ text }) => {
    // An expression is not known until Terraform runs.
    const problem = text && !text.includes("${") && unpinned(text);
    // CNPG itself demands a tag.
    const portAlone = subject.kind !== CLUSTER && text.includes(":") && !imageTag(text);
    return problem && portAlone === doubted && `the image ${quote(text)} ${problem}`;
  });
}

function runsForGood(subject: Subject): boolean {
  if (subject.kind === "Pod") return ["", "Always"].includes(podSpecOf(subject).get("restartPolicy").text);
  return !["Job", "CronJob"].includes(subject.kind);
}

function labelsOf(subject: Subject): Field[] {
  const judged = ["Service", "Deployment", "StatefulSet", "ReplicaSet"].includes(subject.kind);
  return [...(judged ? [subject.object] : []), podOf(subject)].flatMap((holder) => {
    const labels = holder.get("metadata", "labels");
    return labels.keys.map((key) => labels.get(key));
  });
}

const keyOf = (label: Field): string => String(label.path.at(-1));

export const SAFEGUARDS: Rules = {
  probes: {
    level: "required",
    fix: "add both probes (for an image app, a port or a healthCommand), or a waiver; the exemption is meant only for Jobs",
    breaches: (subject) =>
      where(runsForGood(subject) ? containersOf(subject, ["containers"]) : [], (container) => {
        const missing = ["livenessProbe", "readinessProbe"].filter(
          (probe) => !["httpGet", "tcpSocket", "exec"].some((way) => container.get(probe, way).isSet),
        );
        const grpc = missing.some((probe) => container.get(probe, "grpc").isSet) ? " (Safeguards ignores grpc)" : "";
        return missing.length > 0 && `${ownerOf(container, subject)} has no ${missing.join(" or ")}${grpc}`;
      }),
  },
  "image-tag": {
    level: "denied",
    fix: "name a version, such as :1.4.2, or a digest",
    breaches: (subject) => unpinnedImages(subject, false),
    doubts: (subject) => unpinnedImages(subject, true),
  },
  requests: REQUESTS,
  "anti-affinity": {
    // Only one of AKS's sources lists ReplicaSets among what its mutator spreads. The policy looks for
    // ReplicationControllers in the group `apps`, where there are none.
    level: "doubted",
    fix: "add topologySpreadConstraints or podAntiAffinity, or use a Deployment, to which AKS adds them",
    breaches: (subject) => {
      const pod = podSpecOf(subject);
      const spread =
        pod.get("affinity", "podAntiAffinity").isSet || pod.get("topologySpreadConstraints").items.length > 0;
      if (spread || subject.kind !== "ReplicaSet") return [];
      const replicas = subject.object.get("spec", "replicas");
      return where([replicas], ({ text }) => Number(text) > 1 && `nothing spreads its ${text} replicas over nodes`);
    },
  },
  "reserved-label": {
    level: "denied",
    fix: "remove the label",
    breaches: (subject) =>
      where(
        labelsOf(subject),
        (label) => keyOf(label) === "kubernetes.azure.com" && `AKS reserves the label ${keyOf(label)}`,
      ),
  },
  "aks-label": {
    level: "doubted",
    fix: "use a prefix of your own, unless AKS's documentation asks for this label",
    breaches: (subject) =>
      where(
        labelsOf(subject),
        (label) => keyOf(label).startsWith("kubernetes.azure.com/") && `AKS may refuse the label ${keyOf(label)}`,
      ),
  },
  "csi-driver": {
    level: "denied",
    fix: "use disk.csi.azure.com or file.csi.azure.com",
    breaches: ({ kind, object }) =>
      where(
        kind === "StorageClass" ? [object.get("provisioner")] : [],
        ({ text }) => /^kubernetes\.io\/azure-(disk|file)$/.test(text) && `${text} is not a CSI driver`,
      ),
  },
};
