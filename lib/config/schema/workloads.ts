import * as z from "zod";
import { DATABASE_NAME } from "../../model/databases";
import { DEFAULTS } from "../../model/defaults";
import { OPERATOR_CHARTS, type OperatorChart, OPERATORS } from "../../model/operators";
import { VERSIONS } from "../../model/versions";
import * as is from "./values";
import { optional } from "./values";

const { pool: POOL, database: DATABASE, backup: BACKUP } = DEFAULTS;

const labels = z.record(
  z
    .string()
    .regex(
      /^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[a-zA-Z0-9]([-\w.]{0,61}[a-zA-Z0-9])?$/,
      is.problem("is not a label key", "use up to 63 letters, digits and -_. after an optional example.com/ prefix"),
    )
    .refine((key) => is.hasWholeParts(key.replace(/[^/]*$/, "")), is.STRAY_DOT),
  is.formatted(/^([a-zA-Z0-9]([-\w.]{0,61}[a-zA-Z0-9])?)?$/, "a label value", "use up to 63 letters, digits and -_."),
);

const family = is.formatted(/^[a-zA-Z]{1,2}$/, "a VM family", "write its letter, such as D or E").toUpperCase();

const limits = z.strictObject({
  cpu: optional(is.cpu, "The most vCPUs, such as `100`."),
  memory: optional(is.bytes, "The most memory, such as `400Gi`."),
});

const pool = z.strictObject({
  families: optional(is.filledList(family), "VM families, each by its first letter: `N` for NC or NV.", POOL.families),
  vcpus: optional(is.filledList(is.wholeNumber(2, 1024)), "VM sizes, in vCPUs.", POOL.vcpus.join(", ")),
  spot: optional(is.flag, "Uses spot VMs. Default: on demand."),
  limits: optional(limits, "The pool's maximum size, over all its nodes. Default: no limit."),
  labels: optional(labels, "Further labels for its nodes."),
});

const archive = is.formatted(
  /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/,
  "an archive's name",
  "use lower-case letters, digits and hyphens",
);

const period = is.formatted(
  /^[1-9]\d*[dwm]$/,
  "a retention period",
  "write days, weeks or months, such as 30d, 8w or 6m",
);

const backup = z.strictObject({
  schedule: optional(is.schedule, "When to take a base backup: five cron fields, in UTC.", BACKUP.schedule),
  retention: optional(
    period,
    "How far back a restore can go, in days (`d`), weeks (`w`) or months (`m`).",
    BACKUP.retention,
  ),
  archive: optional(
    archive,
    "The name of the archive that backups are written to. A new major version needs a new one. Default: the database's name.",
  ),
});

const databaseName = is.lowerCaseName(50, "CNPG's limit");

const restore = z.strictObject({
  database: optional(databaseName, "The database whose backups are read. Default: this one."),
  environment: optional(is.projectName, "The environment of this project that wrote them. Default: this one."),
  subscriptionId: optional(is.guid, "That environment's subscription. Default: this one's."),
  archive: optional(
    archive,
    "The archive to read. Default: the one that the source's entry writes to, or else the source's name.",
  ),
  time: optional(is.instant, "The moment to go back to, with its zone. Default: the latest."),
});

const poolName = optional(is.reference, "The pool to run on. Default: `platform`, or the only pool.");
export const timeout = (usual: number): z.ZodOptional<typeof is.timeout> =>
  optional(is.timeout, "How long it may take to become healthy.", `${usual / 60}m`);
const setting = z
  .string()
  .regex(/^[a-zA-Z_][\w.]*$/, is.problem("is not a PostgreSQL setting", "write it like max_connections"));

const database = z.strictObject({
  namespace: is.namespace.describe("Its namespace, which is also the default for apps that use it."),
  databases: optional(
    z.array(
      is.formatted(
        DATABASE_NAME,
        "a database's name",
        "use up to 63 lower-case letters, digits, - and _, and start with a letter",
      ),
    ),
    "More databases, in addition to `app`. Each gets an owner of the same name, with its own password.",
  ),
  pool: poolName,
  instances: optional(is.wholeNumber(1, 99), "The primary and its replicas, spread over zones.", DATABASE.instances),
  storage: optional(
    is.bytes,
    "The size of each instance's volume. It can only grow. With `restore`, it defaults to the source's size if that is larger.",
    DATABASE.storage,
  ),
  image: optional(
    is.image,
    "The PostgreSQL image. With `restore`, it defaults to the source's image.",
    VERSIONS.postgresImage,
  ),
  cpu: optional(is.cpu, "CPU for each instance.", DATABASE.cpu),
  memory: optional(is.bytes, "Memory for each instance.", DATABASE.memory),
  parameters: optional(z.record(setting, is.text), "PostgreSQL settings."),
  timeout: timeout(DATABASE.timeoutSeconds),
  backup: optional(
    z.union([is.flag, backup]),
    "Backups and WAL archiving to Azure Blob; `true` takes the defaults. Default: none.",
  ),
  restore: optional(restore, "Fills the database from a backup when it is first created."),
});

export const pools = z.record(is.lowerCaseName(42, "all that Helm's 53 leave after node-class-"), pool);
export const databases = z.record(databaseName, database);

export const ingress = z.strictObject({
  email: optional(
    is.formatted(/^[^\s@]+@[^\s@]+\.[^\s@]+$/, "an email address", "write one of your own, as name@domain"),
    "The contact address for the ACME account. Let's Encrypt needs none, and refuses one at `example.com`.",
  ),
  acmeServer: optional(
    is.formatted(/^https:\/\/\S+$/, "an https address", "give the address of the ACME directory"),
    "The ACME directory that issues certificates. Default: Let's Encrypt.",
  ),
});

const chart = z.strictObject({
  repository: optional(is.repository, "Another repository, such as a private mirror."),
  version: optional(is.chartVersion, "Another version."),
  values: optional(is.helmValues, "Values that override drydock's."),
});

function operator(name: OperatorChart): z.ZodOptional<typeof chart> {
  const { version, repository, installedFor, oldest } = OPERATORS[name];
  const always = oldest?.find(({ when }) => !when);
  const since = always ? `, at ${always.version} or later` : "";
  return chart
    .optional()
    .describe(`Installed for ${installedFor}${since}. Default: ${version} from \`${repository}\`.`);
}

const operators = Object.fromEntries(OPERATOR_CHARTS.map((name) => [name, operator(name)]));
export const charts = z.strictObject(operators as Record<OperatorChart, ReturnType<typeof operator>>);
