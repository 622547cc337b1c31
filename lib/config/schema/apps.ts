import * as z from "zod";
import { DEFAULTS } from "../../model/defaults";
import { PORT_NAME } from "../../model/ports";
import * as is from "./values";
import { optional } from "./values";
import { timeout } from "./workloads";

const { image: IMAGE } = DEFAULTS;

const fromSecret = z.strictObject({
  secret: is.secretName.describe("A Secret in the app's namespace. One under `secrets` is made there."),
  key: is.secretKey.describe("The key in that Secret."),
});

const NOT_A_VARIABLE = is.problem("is not a variable's name", "use printable ASCII without =, as NAME: value");
const variables = z.record(z.string().regex(/^[ -<>-~]+$/, NOT_A_VARIABLE), z.union([is.text, fromSecret]));
const httpPath = is.formatted(/^\/\S*$/, "an HTTP path", "start it with a slash, such as /healthz");
const command = is.filledList(is.text);

const mountPath = z
  .string()
  .regex(
    /^(\/(?!\.\.?(\/|$))[^/:]+)+$/,
    is.problem("is not a path in the container", "write it like /var/lib/data, with no dots, colon or closing slash"),
  );

/** What the Gateway API takes as a prefix. It ignores a closing slash. */
const prefix = is
  .formatted(
    /^(?=\/)(?!.*%2f)(?=.{1,1024}$)(\/(?!\.\.?(\/|$))([-\w.~!$&'()+,;=:@]|%[\da-fA-F]{2})+)*\/?$/,
    "a path prefix",
    "write it like /api or /api/v2, with no wildcard or query: it covers all that lies below it",
  )
  .refine((path) => !path.includes("%2F"), is.problem("holds an encoded slash", "write the slash itself"))
  .overwrite((path) => path.replace(/(?<=.)\/$/, ""));

const portName = z
  .string()
  .regex(
    PORT_NAME,
    is.problem("is not a port's name", "use up to 15 lower-case letters, digits and hyphens, as in `web: 8080`"),
  );

const namedPort = z.strictObject({
  port: is.port.describe("The number that it listens on."),
  protocol: optional(
    z.enum(["http", "http2", "grpc", "tcp", "tls", "udp"]),
    "What it speaks. Default: Istio tells HTTP from other TCP by itself.",
  ),
});

function amount(
  type: z.ZodString,
): z.ZodUnion<[z.ZodString, z.ZodObject<{ request: z.ZodString; limit: z.ZodOptional<z.ZodString> }, z.core.$strict>]> {
  const apart = z.strictObject({
    request: type.describe("What is set aside for each pod."),
    limit: optional(type, "The most that it may use. Default: the request."),
  });
  return z.union([type, apart]);
}

const range = z.strictObject({
  min: is.wholeNumber(1, 1000).describe("The fewest pods."),
  max: is.wholeNumber(1, 1000).describe("The most pods."),
  cpu: optional(is.wholeNumber(1, 10_000), "The target CPU use, in percent of the request.", DEFAULTS.autoscale.cpu),
});

const role = z.strictObject({
  role: is.reference.describe("The role's name, such as `Azure Service Bus Data Sender`."),
  on: is.scope.describe("The id of the resource that it holds the role on."),
});

const identity = z.strictObject({
  roles: optional(z.array(role), "The roles that infra-access grants it."),
  serviceAccount: optional(
    is.objectName,
    "Which service account of a chart or of manifests signs in. Default: the app's name.",
  ),
});

const patch = z.strictObject({
  kind: is
    .formatted(/^[A-Z][a-zA-Z0-9]*$/, "a kind of object", "write it like Deployment")
    .describe("The kind of the objects to change."),
  name: optional(is.reference, "The one to change. Default: each of that kind."),
  merge: is.helmValues.describe("Merged into the object: maps merge, lists merge by `name`, and null removes."),
});

/** Keys that mean something for only one kind of app. */
export const ONLY_FOR = {
  image: {
    job: optional(is.flag, "Runs to completion before its dependants, and again whenever its spec changes."),
    schedule: optional(is.schedule, "Runs to completion at these times: five cron fields, in UTC."),
    replicas: optional(
      z.union([is.wholeNumber(0, 1000), range]),
      `How many pods to run, or a range to scale in. Default: \`${IMAGE.replicas}\`, or \`${DEFAULTS.stateful.replicas}\` with \`volumes\`.`,
    ),
    cpu: optional(
      amount(is.cpu),
      "CPU for each pod: one amount for both request and limit, or `{ request, limit }`.",
      IMAGE.cpu,
    ),
    memory: optional(
      amount(is.bytes),
      "Memory for each pod: one amount for both request and limit, or `{ request, limit }`.",
      IMAGE.memory,
    ),
    ports: optional(
      z.record(portName, z.union([is.port, namedPort])),
      "Its ports by name, in place of `port`. The first is probed and published.",
    ),
    healthPath: optional(httpPath, "An HTTP path for the probes. Default: they only connect to the port."),
    healthCommand: optional(command, "A command for the probes to run in the container, which exits 0 when healthy."),
    command: optional(command, "Replaces the image's entry point."),
    args: optional(z.array(is.text), "Replaces the image's arguments."),
    env: optional(variables, "Environment variables: text, or `{ secret, key }`."),
    envFrom: optional(z.array(is.secretName), "Secrets, each of whose keys becomes a variable."),
    files: optional(
      z.record(mountPath, is.localPath),
      "Maps a path in the container to a file in the project's folder. A change restarts the pods.",
    ),
    volumes: optional(
      z.record(mountPath, is.bytes),
      "Maps a path in the container to a size. Each pod gets its own persistent disk there.",
    ),
    imagePullSecrets: optional(z.array(is.objectName), "Secrets that hold the registry's credentials."),
  },
  chart: {
    repository: optional(is.repository, "The repository that holds `chart`."),
    version: optional(is.chartVersion, "The chart's version. Required unless the chart is a local folder."),
    values: optional(is.helmValues, "The chart's values, read as Helm reads a values file."),
    valuesFiles: optional(
      z.array(is.localPath),
      "Files of values, from the project's folder. `values` overrides them.",
    ),
  },
  manifests: {
    readyWhen: optional(
      z.record(is.reference, is.text),
      "What its custom resources must hold to be healthy, such as `{ status.health: green }`. Default: a true Ready condition.",
    ),
  },
};

const app = z.strictObject({
  image: optional(is.image, "A container image, with a tag or a digest. An app has this, `chart` or `manifests`."),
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
  manifests: optional(is.localPath, "A file or a folder of Kubernetes objects, from the project's folder."),
  namespace: optional(is.namespace, "Its namespace. Required, unless `database` gives it."),
  dependsOn: z.array(is.reference).default([]).describe("Apps and databases that must be healthy before it starts."),
  database: optional(
    is.formatted(
      /^[^/\s]+(\/[^/\s]+)?$/,
      "a database",
      "write it like main, or main/orders for one of main's databases",
    ),
    "A database that it may reach, and waits for: `main`, or `main/orders`. An image also gets the credentials.",
  ),
  secrets: optional(
    z.array(is.reference),
    "Entries of the top-level `secrets` to create in its namespace before it starts.",
  ),
  identity: optional(z.union([is.flag, identity]), "A managed identity that its pods sign in to Azure as."),
  pool: optional(
    is.reference,
    "The pool to run on. Default for an image: `platform`, or the only pool. A chart or manifests get none.",
  ),
  host: optional(is.hostName, "Publishes it over HTTPS under this name, which other apps may share."),
  path: optional(is.filledList(prefix), "The prefix on `host` that leads to it, or a list of them.", "/"),
  service: optional(
    is.namespace,
    "The Service of a chart or of manifests that `host` leads to. Default: the app's name.",
  ),
  port: z
    .union([is.port, z.literal("none")])
    .optional()
    .describe(
      `The port that an image listens on (default ${IMAGE.port}), or that of \`service\` (default ${DEFAULTS.chart.port}). With \`none\` there is no Service, and no probe but \`healthCommand\`.`,
    ),
  patch: optional(z.array(patch), "Changes to its Kubernetes objects, for what no other key offers."),
  timeout: timeout(DEFAULTS.timeoutSeconds),
  ...ONLY_FOR.image,
  ...ONLY_FOR.chart,
  ...ONLY_FOR.manifests,
});

export const apps = z.record(is.lowerCaseName(53, "Helm's limit"), app);
