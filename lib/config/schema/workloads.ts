import * as z from "zod";
import { DEFAULTS } from "../../model/defaults";
import { OPERATOR_CHARTS, type OperatorChart, OPERATORS } from "../../model/operators";
import { VERSIONS } from "../../model/versions";
import * as is from "./values";

const STRAY_DOT = is.problem("has a dot beside a dot or a hyphen, which Kubernetes refuses", "remove one of the two");

const labels = z.record(
  z
    .string()
    .regex(
      /^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[a-zA-Z0-9]([-\w.]{0,61}[a-zA-Z0-9])?$/,
      is.problem("is not a label key", "use up to 63 letters, digits and -_. after an optional example.com/ prefix"),
    )
    .refine((key) => is.hasWholeParts(key.replace(/[^/]*$/, "")), STRAY_DOT),
  is.formatted(/^([a-zA-Z0-9]([-\w.]{0,61}[a-zA-Z0-9])?)?$/, "a label value", "use up to 63 letters, digits and -_."),
);

const pool = z.strictObject({
  families: is
    .filledList(is.formatted(/^[a-zA-Z]{1,2}$/, "a VM family", "write its letter, such as D or E").toUpperCase())
    .optional()
    .describe(
      `VM families to pick from, each by its first letter: \`N\` for NC or NV. Default: ${DEFAULTS.pool.families}.`,
    ),
  vcpus: is
    .filledList(is.wholeNumber(2, 1024))
    .optional()
    .describe(`VM sizes to pick from, in vCPUs. Default: ${DEFAULTS.pool.vcpus.join(" and ")}.`),
  spot: is.flag.optional().describe("Uses spot VMs. Default: on demand."),
  limits: z
    .strictObject({
      cpu: is.cpu.optional().describe("The most vCPUs, such as `100`."),
      memory: is.bytes.optional().describe("The most memory, such as `400Gi`."),
    })
    .optional()
    .describe("Where the pool stops growing. Default: nowhere."),
  labels: labels.optional().describe("Further labels for its nodes."),
});

const archive = is.formatted(
  /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/,
  "an archive's name",
  "use lower-case letters, digits and hyphens",
);

const backup = z.strictObject({
  schedule: is.schedule
    .optional()
    .describe(`When to take a base backup: five cron fields, in UTC. Default: \`${DEFAULTS.backup.schedule}\`.`),
  retention: is
    .formatted(/^[1-9]\d*[dwm]$/, "a retention period", "write days, weeks or months, such as 30d, 8w or 6m")
    .optional()
    .describe(
      `How far back a restore can go, in days (\`d\`), weeks (\`w\`) or months (\`m\`). Default: \`${DEFAULTS.backup.retention}\`.`,
    ),
  archive: archive
    .optional()
    .describe(
      "The name that backups are written under. A new major version needs a new one. Default: the database's name.",
    ),
});

const restore = z.strictObject({
  database: is
    .lowerCaseName(50, "CNPG's limit")
    .optional()
    .describe("The database whose backups are read. Default: this one."),
  environment: is.projectName
    .optional()
    .describe("The environment of this project that wrote them. Default: this one."),
  subscriptionId: is.guid.optional().describe("That environment's subscription. Default: this one's."),
  archive: archive
    .optional()
    .describe(
      "The name that they were written under. Default: the one that the source's entry writes, or else `database`.",
    ),
  time: is.instant.optional().describe("The moment to go back to, with its zone. Default: the latest."),
});

const poolName = is.reference.optional().describe("The pool to run on. Default: `platform`, or the only pool.");

const database = z.strictObject({
  namespace: is.namespace.describe("Its namespace, which the apps that use it share."),
  pool: poolName,
  instances: is
    .wholeNumber(1, 99)
    .optional()
    .describe(`The primary and its replicas, spread over zones. Default: ${DEFAULTS.database.instances}.`),
  storage: is.bytes
    .optional()
    .describe(
      `The size of each instance's volume. It can only grow. Default: \`${DEFAULTS.database.storage}\`, or that of a larger source of \`restore\`.`,
    ),
  image: is.image
    .optional()
    .describe(`The PostgreSQL image. Default: \`${VERSIONS.postgresImage}\`, or that of the source of \`restore\`.`),
  cpu: is.cpu.optional().describe(`CPU for each instance. Default: \`${DEFAULTS.database.cpu}\`.`),
  memory: is.bytes.optional().describe(`Memory for each instance. Default: \`${DEFAULTS.database.memory}\`.`),
  parameters: z
    .record(
      z.string().regex(/^[a-zA-Z_][\w.]*$/, is.problem("is not a PostgreSQL setting", "write it like max_connections")),
      is.text,
    )
    .optional()
    .describe("PostgreSQL settings."),
  timeout: is.timeout
    .optional()
    .describe(`How long it may take to become healthy. Default: \`${DEFAULTS.database.timeoutSeconds / 60}m\`.`),
  backup: z
    .union([is.flag, backup])
    .optional()
    .describe("Backups and WAL archiving to Azure Blob; `true` takes the defaults. Default: none."),
  restore: restore.optional().describe("Fills the database from a backup when it is first created."),
});

const variables = z.record(
  z
    .string()
    .regex(/^[ -<>-~]+$/, is.problem("is not a variable's name", "use printable ASCII without =, as NAME: value")),
  z.union([
    is.text,
    z.strictObject({
      secret: is.objectName.refine(is.hasWholeParts, STRAY_DOT).describe("A Secret in the app's namespace."),
      key: is
        .formatted(
          /^(?!\.(\.|$))[-.\w]{1,253}$/,
          "a Secret's key",
          "use letters, digits and -_. but not a lone dot, or two at the start",
        )
        .describe("The key in that Secret."),
    }),
  ]),
);

/** Keys that mean something for only one kind of app. */
export const ONLY_FOR = {
  image: {
    pool: poolName,
    replicas: is.wholeNumber(0, 1000).optional().describe(`How many pods to run. Default: ${DEFAULTS.image.replicas}.`),
    cpu: is.cpu.optional().describe(`CPU for each pod. Default: \`${DEFAULTS.image.cpu}\`.`),
    memory: is.bytes.optional().describe(`Memory for each pod. Default: \`${DEFAULTS.image.memory}\`.`),
    healthPath: is
      .formatted(/^\/\S*$/, "an HTTP path", "start it with a slash, such as /healthz")
      .optional()
      .describe("An HTTP path for the probes. Default: they only connect to the port."),
    healthCommand: is
      .filledList(is.text)
      .optional()
      .describe("A command for the probes to run in the container, which exits 0 when it is healthy."),
    command: is.filledList(is.text).optional().describe("Replaces the image's entry point."),
    args: z.array(is.text).optional().describe("Replaces the image's arguments."),
    env: variables.optional().describe("Environment variables: text, or `{ secret, key }`."),
    imagePullSecrets: z.array(is.objectName).optional().describe("Secrets that hold the registry's credentials."),
  },
  chart: {
    repository: is.repository.optional().describe("The repository that holds `chart`."),
    version: is.chartVersion.optional().describe("The chart's version. Required unless the chart is a local folder."),
    values: is.helmValues.optional().describe("The chart's values, read as Helm reads a values file."),
    service: is.namespace.optional().describe("The Service that `host` leads to. Default: the app's name."),
  },
};

const app = z.strictObject({
  image: is.image.optional().describe("A container image, with a tag or a digest. An app has this or `chart`."),
  chart: is
    .formatted(
      /^(\..*|oci:\/\/\S+|\w[-\w.]*)$/,
      "a chart",
      "write a name beside `repository`, an oci:// address, or a path that starts with ./",
    )
    .overwrite((chart) => chart.replaceAll("\\", "/"))
    .optional()
    .describe(
      "A Helm chart: a name in `repository`, an `oci://` address, or a path from the project's folder that starts with `.`.",
    ),
  namespace: is.namespace.optional().describe("Its namespace. Required, unless `database` gives it."),
  dependsOn: z.array(is.reference).default([]).describe("Apps and databases that must be healthy before it starts."),
  database: is.reference
    .optional()
    .describe("A database that it may reach, and waits for. An image also gets the credentials."),
  host: is.hostName.optional().describe("Publishes it over HTTPS under this name."),
  port: z
    .union([is.port, z.literal("none")])
    .optional()
    .describe(
      `The port that an image listens on (default ${DEFAULTS.image.port}), or that of a chart's \`service\` (default ${DEFAULTS.chart.port}). With \`none\` there is no Service, and no probe but \`healthCommand\`.`,
    ),
  timeout: is.timeout
    .optional()
    .describe(`How long it may take to become healthy. Default: \`${DEFAULTS.timeoutSeconds / 60}m\`.`),
  ...ONLY_FOR.image,
  ...ONLY_FOR.chart,
});

export const pools = z.record(is.lowerCaseName(42, "all that Helm's 53 leave after node-class-"), pool);
export const databases = z.record(is.lowerCaseName(50, "CNPG's limit"), database);
export const apps = z.record(is.lowerCaseName(53, "Helm's limit"), app);

export const ingress = z.strictObject({
  email: is
    .formatted(/^[^\s@]+@[^\s@]+\.[^\s@]+$/, "an email address", "write one of your own, as name@domain")
    .optional()
    .describe("The contact address for the ACME account. Let's Encrypt needs none, and refuses one at `example.com`."),
  acmeServer: is
    .formatted(/^https:\/\/\S+$/, "an https address", "give the address of the ACME directory")
    .optional()
    .describe("The ACME directory that issues certificates. Default: Let's Encrypt."),
});

const chart = z.strictObject({
  repository: is.repository.optional().describe("Another repository, such as a private mirror."),
  version: is.chartVersion.optional().describe("Another version."),
  values: is.helmValues.optional().describe("Values laid over ours."),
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
