import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { until } from "../../sandbox/cluster/api";
import { freePort, startProcess } from "../../sandbox/process";
import { findAzurite } from "../../sandbox/state-storage";
import { ROOT, scratch } from "../support/project";

const ACCOUNT = "drill";
/** Debian's barman needs Debian's Python. */
const PATH = "/usr/bin:/bin";
const UNITS = { d: "DAYS", w: "WEEKS", m: "MONTHS" };

export function missingBarman() {
  const runs = (command, ...args) => spawnSync(command, args, { env: { PATH } }).status === 0;
  if (runs("barman-cloud-backup", "--version") && runs("python3", "-c", "import azure.storage.blob")) return undefined;
  return "barman-cloud or its Azure library is missing: apt-get install barman-cli-cloud python3-azure-storage";
}

/** Azurite, on loopback. `env` lets barman in, and `refusedEnv` holds a wrong key. */
export async function startStorage() {
  const [directory, port] = [scratch(), await freePort()];
  const [key, wrongKey] = [randomBytes(32), randomBytes(32)].map((bytes) => bytes.toString("base64"));
  const flags = `--blobHost 127.0.0.1 --blobPort ${port} --disableTelemetry --inMemoryPersistence --skipApiVersionCheck`;
  const azurite = startProcess(process.execPath, [findAzurite(ROOT), ...flags.split(" ")], {
    log: join(directory, "azurite.log"),
    env: { AZURITE_ACCOUNTS: `${ACCOUNT}:${key}` },
    cwd: directory,
  });
  const url = `http://127.0.0.1:${port}/${ACCOUNT}`;
  await until("Azurite", () => fetch(url).then(Boolean, () => false));
  // With a connection string, barman looks for no other credential.
  const envWith = (accountKey) => ({
    PATH,
    TZ: "UTC",
    AZURE_STORAGE_CONNECTION_STRING: `DefaultEndpointsProtocol=http;AccountName=${ACCOUNT};AccountKey=${accountKey};BlobEndpoint=${url}`,
  });
  return { url, env: envWith(key), refusedEnv: envWith(wrongKey), stop: () => azurite.stop(0) };
}

/**
 * The commands that the plugin runs for one of a Cluster's plugin entries, as lines for a shell. They differ from its
 * own in two ways: the container is Azurite's, and there is no `--credential`.
 */
export function barmanFor({ parameters: { barmanObjectName, serverName } }, objects, storage) {
  const store = objects.find(({ kind, metadata }) => kind === "ObjectStore" && metadata.name === barmanObjectName);
  const { configuration, retentionPolicy = "" } = store.spec;
  const { destinationPath, wal = {}, data = {} } = configuration;
  const container = new URL(destinationPath).pathname;
  const command = (name, ...flags) =>
    [`barman-cloud-${name}`, ...flags, "--cloud-provider azure-blob-storage", storage.url + container, serverName]
      .filter(Boolean)
      .join(" ");
  const compressed = ({ compression }) => compression && `--${compression}`;
  const checkpoint = data.immediateCheckpoint && "--immediate-checkpoint";
  const window = `RECOVERY WINDOW OF ${parseInt(retentionPolicy)} ${UNITS[retentionPolicy.at(-1)]}`;
  return {
    folder: `${container.slice(1)}/${serverName}`,
    check: command("check-wal-archive"),
    archiveWal: `${command("wal-archive", compressed(wal))} %p`,
    restoreWal: `${command("wal-restore")} %f %p`,
    backUp: (name) => command("backup", "--user postgres", `--name ${name}`, compressed(data), checkpoint),
    list: command("backup-list", "--format json"),
    restore: (id, directory) => `${command("restore")} ${id} ${directory}`,
    applyRetention: command("backup-delete", `--retention-policy '${window}'`),
  };
}
