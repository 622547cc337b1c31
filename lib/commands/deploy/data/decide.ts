import { wantedVolumes } from "../../../inventory/data/volumes";
import type { Existing } from "../../../inventory/existing/existing";
import { wantedDatabases } from "../../../inventory/stack-json";
import { allowedToDrop } from "../../../runtime/replacement";
import type { Deployment } from "../deployment";
import { beforeUp, type Decision } from "./before-up";
import { vaultLeaving } from "./left-behind";
import { beforeChangingVolumes } from "./volumes";

/** What `up` must refuse or say about databases, apps' disks and what is somebody else's. `plan` says the same. */
export function decideUp({ environment, layers, options, stacks }: Deployment, existing: Existing): Decision {
  const { deleteData = [] } = options;
  const databases = beforeUp(existing, { environment, deleteData, layers, wanted: wantedDatabases(stacks.software) });
  const wanted = wantedVolumes(stacks.software);
  const volumes = beforeChangingVolumes(existing, { environment, deleteData, wanted, mayLeave: allowedToDrop() });
  return {
    refusal: existing.takeOver ?? databases.refusal ?? volumes.refusal,
    warnings: [...databases.warnings, ...volumes.warnings, ...vaultLeaving(environment, existing)],
  };
}
