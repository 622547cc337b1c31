import { type ITerraformDependable, Token } from "cdktf";
import type { Construct } from "constructs";
import { UserError } from "../../lib/errors";
import { DEFAULTS } from "../../lib/model/defaults";
import {
  APP_LABEL,
  type AppVolume,
  type AppWithVolumes,
  MOUNT_ANNOTATION,
  volumesOfApp,
} from "../../lib/model/volumes";
import { quantity } from "../../lib/quantity";
import { unique } from "../../lib/records";
import type { DataKeeper } from "./data-keeper";
import type { NapPool } from "./nap-pool";
import { type InClusterProps, Wait } from "./wait";

export interface VolumesProps extends InClusterProps, AppWithVolumes {
  readonly keeper: DataKeeper;
  readonly pool: NapPool;
  /** For its disks to grow. @default 600 */
  readonly timeoutSeconds?: number;
}

export interface Volumes {
  /** For a StatefulSet with the app's name. */
  readonly claimTemplates: readonly object[];
  readonly mounts: readonly { readonly name: string; readonly mountPath: string }[];
  /** What its release must wait for. */
  readonly dependsOn: readonly ITerraformDependable[];
}

function checkVolumes(scope: Construct, { name, namespace, volumes }: AppWithVolumes): void {
  if ([name, namespace, ...Object.entries(volumes).flat()].some((text) => Token.isUnresolved(text))) {
    throw new UserError(`${scope.node.path}: only Terraform knows its name, its namespace or its volumes`, {
      next: "give it plain values, so that a change to its disks can be checked first",
    });
  }
  for (const [path, size] of Object.entries(volumes)) {
    if (path.startsWith("/") && quantity(size) > 0) continue;
    throw new UserError(`${scope.node.path}: "${path}: ${size}" is no volume`, {
      next: "give an absolute path and a size, such as /data and 8Gi",
    });
  }
}

function claimTemplate({ app, name, path, size }: AppVolume, storageClassName: string): object {
  return {
    metadata: { name, labels: { [APP_LABEL]: app }, annotations: { [MOUNT_ANNOTATION]: path } },
    spec: { accessModes: ["ReadWriteOnce"], storageClassName, resources: { requests: { storage: size } } },
  };
}

/** The disks of an app's StatefulSet. Terraform knows nothing of its claims, so no plan deletes one. */
export function volumesOf(scope: Construct, props: VolumesProps): Volumes {
  checkVolumes(scope, props);
  const { cluster, name, namespace, keeper, pool, timeoutSeconds = DEFAULTS.timeoutSeconds, dependsOn = [] } = props;
  const volumes = volumesOfApp(props);
  const sized = new Wait(scope, "volumes", {
    cluster,
    task: { kind: "resize-volumes", namespace, name, volumes: props.volumes, timeoutSeconds },
    dependsOn: unique([...dependsOn, pool.ready, keeper.keepingVolumes(volumes)]),
  });
  return {
    claimTemplates: volumes.map((volume) => claimTemplate(volume, keeper.storageClass)),
    mounts: volumes.map(({ name, path }) => ({ name, mountPath: path })),
    dependsOn: [sized],
  };
}
