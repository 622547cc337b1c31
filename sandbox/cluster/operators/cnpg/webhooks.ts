import type { AdmissionRequest, AdmissionResult } from "../../admission";
import { quantity, type Resource } from "../../objects";
import type { Reviewers } from "../service-webhooks";
import type { Backup } from "./backups";
import { bytesOf, invalid, parameterProblems, withDefaultParameters } from "./parameters";
import { scheduleProblem } from "./schedule";
import { unjudgedParameters } from "./server";
import { DEFAULT_IMAGE, majorOf, tagOf, type Database } from "./types";

type Problems = (string | false | undefined)[];

const GROUP = "postgresql.cnpg.io";
const MAX_NAME_LENGTH = 50;
const RESERVED_ROLE = /^(postgres$|streaming_replica$|cnpg_|pg_)/;
const LOW_MEMORY = "Memory request is lower than PostgreSQL `shared_buffers` value";

/** Some of upstream's defaults, so that what is stored differs from what was sent, as it will on a real cluster. */
function withDefaults({ object: { spec } }: AdmissionRequest<Database>): AdmissionResult {
  const defaults = { imageName: DEFAULT_IMAGE, bootstrap: { initdb: { database: "app", owner: "app" } } };
  const affinity = { podAntiAffinityType: "preferred", ...spec.affinity };
  const postgresql = { ...spec.postgresql, parameters: withDefaultParameters(spec.postgresql?.parameters) };
  return { spec: { ...defaults, ...spec, affinity, postgresql } };
}

/** A size as Kubernetes prints it: a whole number of the largest unit. */
function printed(size = ""): string {
  const units = size.endsWith("i") ? ["Ki", "Mi", "Gi", "Ti"] : ["k", "M", "G", "T"];
  const unit = units.findLast((each) => quantity(size) % quantity(`1${each}`) === 0) ?? "";
  return `${quantity(size) / quantity(`1${unit}`)}${unit}`;
}

function imageProblem(database: Database): string | undefined {
  const tag = tagOf(database);
  if (tag === "latest") return "Can't use 'latest' as image tag as we can't detect upgrades";
  if (tag === "") return "Can't use just the image sha as we can't detect upgrades";
  if (Number.isNaN(majorOf(database))) return "invalid version tag";
  return majorOf(database) < 13 ? "Unsupported PostgreSQL version. Versions 13 or newer are supported" : undefined;
}

function roleProblems({ spec }: Database): Problems {
  const names = (spec.managed?.roles ?? []).map(({ name }) => name);
  return names.flatMap((name, index) => [
    names.indexOf(name) < index && invalid("spec.managed.roles", name, "Role name is duplicate of another"),
    RESERVED_ROLE.test(name) && invalid("spec.managed.roles", name, "This role is reserved for operator use"),
  ]);
}

function problemsOf(database: Database): Problems {
  const { name } = database.metadata;
  const { storage, resources, imageName, bootstrap, externalClusters = [], instances, postgresql } = database.spec;
  const { requests = {}, limits = {} } = resources ?? {};
  const source = bootstrap?.recovery?.source;
  const image = imageProblem(database);
  const twoMethods = !!bootstrap?.initdb && !!bootstrap.recovery;
  const badSize = Number.isNaN(quantity(storage?.size ?? ""));
  const isLabel = /^[a-z]([-a-z\d]*[a-z\d])?$/.test(name);
  const unknownSource = !!source && !externalClusters.some(({ name }) => name === source);
  const buffers = bytesOf(postgresql?.parameters?.shared_buffers ?? "");
  const tooLittleMemory = !!requests.memory && buffers > quantity(requests.memory);
  return [
    !(instances >= 1) && invalid("spec.instances", instances, "should be greater than or equal to 1"),
    twoMethods && "spec.bootstrap: Forbidden: Only one bootstrap method can be specified at a time",
    image && invalid("spec.imageName", imageName, image),
    badSize && invalid("spec.storage.size", storage?.size, "Size value isn't valid"),
    !isLabel && invalid("metadata.name", name, "cluster name must be a valid DNS label"),
    name.length > MAX_NAME_LENGTH &&
      invalid("metadata.name", name, `the maximum length of a cluster name is ${MAX_NAME_LENGTH} characters`),
    unknownSource && invalid("spec.bootstrap.recovery.source", source, `External cluster ${source} not found`),
    ...(Number.isNaN(majorOf(database)) ? [] : parameterProblems(database)),
    ...roleProblems(database),
    ...Object.entries({ cpu: "CPU", memory: "Memory" }).map(
      ([key, title]) =>
        !!limits[key] &&
        quantity(requests[key]) > quantity(limits[key]) &&
        invalid(`spec.resources.requests.${key}`, requests[key], `${title} request is greater than the limit`),
    ),
    tooLittleMemory && invalid("spec.resources.requests", printed(requests.memory), LOW_MEMORY),
  ];
}

function changeProblems(database: Database, old: Database): Problems {
  const { imageName, primaryUpdateMethod, storage, postgresql } = database.spec;
  const [from = NaN, to] = [old.status?.pgDataImageInfo?.majorVersion, majorOf(database)];
  const [before = {}, after = {}] = [old.spec.postgresql?.parameters, postgresql?.parameters];
  const changed = Object.keys({ ...before, ...after }).filter((key) => before[key] !== after[key]);
  const differences = Object.fromEntries(changed.sort().map((key) => [key, [before[key] ?? "", after[key] ?? ""]]));
  const [had, asked] = [printed(old.spec.storage?.size), printed(storage?.size)];
  const both = primaryUpdateMethod === "switchover" && imageName !== old.spec.imageName && changed.length > 0;
  const notBoth =
    "Can't change image name and configuration at the same time when `primaryUpdateMethod` is set to `switchover`. " +
    `There are differences in PostgreSQL configuration parameters: ${JSON.stringify(differences)}`;
  const onImage = (value: unknown, detail: string): string => invalid("spec.imageName", value, detail);
  return [
    from > to && onImage(`${to}`, `can't downgrade from major ${from} to ${to}`),
    from < to && to < 16 && onImage(`${to}`, "major upgrades are only supported to version 16 or higher"),
    both && onImage(imageName, notBoth),
    quantity(asked) < quantity(had) &&
      invalid("spec.storage", asked, `can't shrink existing storage from ${had} to ${asked}`),
  ];
}

function validateDatabase({ object, oldObject }: AdmissionRequest<Database>): AdmissionResult {
  const unjudged = unjudgedParameters(object).join(", ");
  const warnings = unjudged ? [`the sandbox cannot tell whether PostgreSQL would start with ${unjudged}`] : undefined;
  // Upstream names another group when it refuses a change.
  const [group, changes] = oldObject ? ["cluster.cnpg.io", changeProblems(object, oldObject)] : [GROUP, []];
  return { warnings, ...resultOf(object, group, [...problemsOf(object), ...changes]) };
}

function validateSchedule({ object }: AdmissionRequest<Resource<{ schedule?: string }>>): AdmissionResult {
  const { schedule = "" } = object.spec;
  const problem = scheduleProblem(schedule);
  return resultOf(object, GROUP, [problem && invalid("spec.schedule", schedule, problem)]);
}

function validateBackup({ object }: AdmissionRequest<Backup>): AdmissionResult {
  const { method, pluginConfiguration } = object.spec;
  const unnamed = method === "plugin" && !pluginConfiguration?.name;
  const problem = invalid("spec.pluginConfiguration", null, "cannot be empty when the backup method is plugin");
  return resultOf(object, GROUP, [unnamed && problem]);
}

function resultOf({ kind, metadata }: Resource, group: string, checks: Problems): AdmissionResult {
  const problems = checks.filter(Boolean);
  const listed = problems.length > 1 ? `[${problems.join(", ")}]` : problems.join();
  const message = `${kind}.${group} "${metadata.name}" is invalid: ${listed}`;
  return problems.length ? { denial: { code: 422, reason: "Invalid", message } } : {};
}

export const CNPG_REVIEWERS: Reviewers = new Map(
  Object.entries({
    "/mutate-postgresql-cnpg-io-v1-cluster": withDefaults,
    "/validate-postgresql-cnpg-io-v1-cluster": validateDatabase,
    "/validate-postgresql-cnpg-io-v1-backup": validateBackup,
    "/validate-postgresql-cnpg-io-v1-scheduledbackup": validateSchedule,
  }),
);
