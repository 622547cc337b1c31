import { blocksOf, objectsOf, type StackJson } from "../../inventory/stack-json";
import type { StackChange } from "./changes";
import { code } from "./markdown";

interface DatabaseSpec {
  readonly imageName?: string;
  readonly storage?: { readonly size?: string };
  readonly plugins?: readonly { readonly parameters?: { readonly serverName?: string } }[];
}

/** A setting whose every change deserves a second look. */
type Watched = readonly [kind: string, setting: string, value: unknown, consequence: string];

function databasesOf(stack: StackJson): Map<string, Watched[]> {
  const objects = blocksOf(stack).flatMap(objectsOf);
  const clusters = objects.filter(({ apiVersion, kind }) => kind === "Cluster" && apiVersion.startsWith("postgresql."));
  return new Map(
    clusters.map(({ metadata, spec }): [string, Watched[]] => {
      const { imageName = "", storage, plugins } = spec as DatabaseSpec;
      const name = `${metadata.namespace}/${metadata.name}`;
      const of = `of database ${code(name)}`;
      const store = objects.find(({ kind, metadata: other }) => kind === "ObjectStore" && other.name === metadata.name);
      const retention = (store?.spec as { retentionPolicy?: string } | undefined)?.retentionPolicy;
      const archive = plugins?.[0]?.parameters?.serverName;
      return [
        name,
        [
          [
            "Data",
            `the backup archive ${of}`,
            archive ?? "none",
            "A live database changes it only with its major version",
          ],
          ["Data", `the backup retention ${of}`, retention, "A shorter one deletes backups"],
          ["Data", `the volume size ${of}`, storage?.size, "It can only grow"],
          [
            "Data",
            `the major version ${of}`,
            /:(\d+)[^/]*$/.exec(imageName)?.[1],
            `It stops to upgrade, and cannot go back${archive ? ". It needs a new backup archive in the same change" : ""}`,
          ],
        ],
      ];
    }),
  );
}

function platformOf(stack: StackJson): Watched[] {
  const remote = stack.terraform?.backend?.azurerm;
  const state = remote ? `${remote.storage_account_name}/${remote.container_name}/${remote.key}` : "local files";
  const template = String(stack.resource?.azurerm_resource_group_template_deployment?.cluster?.template_content);
  const ranges = /"authorizedIPRanges":(\[.*?\])/.exec(template)?.[1];
  const version = /"([\d.]+)"\)\}$/.exec(String(stack.locals?.cluster_running_version))?.[1];
  return [
    ["State", "the place of this stack's state", state, "drydock moves only local state to remote"],
    [
      "Privilege",
      "the list of addresses that may reach the API server",
      ranges === "[]" ? "any" : ranges,
      "Deployers must be on it",
    ],
    ["Upgrade", "Kubernetes", version, "AKS takes one minor version at a time, and none back"],
  ];
}

function differences(before: readonly Watched[], after: readonly Watched[]): string[] {
  return after.flatMap(([kind, setting, is, consequence], index) => {
    const was = before[index]?.[2];
    if (was === undefined || is === undefined || was === is) return [];
    return `**${kind}**: ${setting} goes from ${code(`${was}`)} to ${code(`${is}`)}. ${consequence}`;
  });
}

/** Dropped databases, and changes to the settings that guard data, state and the API server. */
export function watchedChanges({ before, after }: StackChange): string[] {
  const kept = databasesOf(after ?? {});
  const databases = [...databasesOf(before ?? {})].flatMap(([name, was]) => {
    const is = kept.get(name);
    if (is) return differences(was, is);
    return `**Data loss**: database ${code(name)} is removed, renamed or moved. \`drydock up\` refuses this without \`--delete-data\``;
  });
  return [...databases, ...(before && after ? differences(platformOf(before), platformOf(after)) : [])];
}
