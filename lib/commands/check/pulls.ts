import { fieldName } from "../../config/finding";
import { cannotPull } from "../../config/rules/workloads/access";
import { unlistedRegistry } from "../../model/image";
import type { Model } from "../../model/model";
import { runsImage } from "../../model/workloads";
import { finding } from "./catalogue";
import { containersOf, podSpecOf } from "./rules/pods";
import { gathered, type Gathered } from "./subject";

/** Finds images on an Azure registry that the cluster cannot pull from. The rules on the file cover an app's `image`. */
export function refusedPulls(model: Model, sources: readonly Gathered[]): Gathered {
  const inFile = new Map(model.apps.filter(runsImage).map(({ path, settings }) => [fieldName(path), settings.image]));
  const subjects = sources.flatMap((source) => source.subjects);
  const findings = subjects.flatMap((subject) => {
    if (podSpecOf(subject).get("imagePullSecrets").items.length > 0) return [];
    return containersOf(subject).flatMap((container) => {
      const image = container.get("image");
      const place = subject.placeOf(image.path);
      const registry = unlistedRegistry(image.text, model.environment.registries);
      if (!registry || inFile.get(place.target) === image.text) return [];
      const [message, fix] = cannotPull(registry);
      return finding("registry-access", place, `${subject.title}: ${message}`, fix);
    });
  });
  return gathered({ findings });
}
