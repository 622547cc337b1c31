import type { Field } from "../field";
import type { Subject } from "../subject";
import { containersOf, podSpecOf } from "./pods";
import { where, type Breach, type Rule } from "./rule";

/** AKS lets any pod read these, for the sake of log exporters. */
const READABLE = ["/var/log", "/hostfs"];
/** AKS lets some of its own images mount anything, and does not publish which. */
const AKS_REGISTRY = "mcr.microsoft.com/";

type Standing = "allowed" | "doubted" | "denied";

function standingOf(volume: Field, subject: Subject): Standing {
  const mounts = containersOf(subject).flatMap((container) =>
    container
      .get("volumeMounts")
      .items.filter((mount) => mount.get("name").text === volume.get("name").text)
      .map((mount) => ({ mount, image: container.get("image").text })),
  );
  const path = volume.get("hostPath", "path").text;
  const readOnly = ({ mount }: { mount: Field }): boolean => mount.get("readOnly").text === "true";
  if (READABLE.includes(path) && mounts.every(readOnly)) return "allowed";

  const within = READABLE.some((folder) => `${path}/`.startsWith(`${folder}/`));
  // AKS's note on /hostfs may mean the place where the host's root is mounted.
  const excused = mounts.map(
    (each) =>
      each.image.startsWith(AKS_REGISTRY) ||
      (readOnly(each) && (within || each.mount.get("mountPath").text === "/hostfs")),
  );
  return (within || excused.length > 0) && excused.every(Boolean) ? "doubted" : "denied";
}

function volumes(subject: Subject, standing: Standing, consequence = ""): Breach[] {
  const hostPaths = podSpecOf(subject)
    .get("volumes")
    .items.filter((volume) => volume.get("hostPath").isSet);
  const judged = hostPaths.filter((volume) => standingOf(volume, subject) === standing);
  return where(judged, (volume) => `the volume ${volume.get("name").text} is a hostPath${consequence}`);
}

export const HOST_PATH: Rule = {
  level: "denied",
  fix: "use an emptyDir or a persistent volume, mount only /var/log with readOnly, or list the namespace in safeguards.excludedNamespaces",
  breaches: (subject) => volumes(subject, "denied"),
  doubts: (subject) => volumes(subject, "doubted", ", which AKS's exceptions may not cover"),
};
