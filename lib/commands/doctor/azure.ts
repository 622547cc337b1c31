import { ArmClient, ArmError, type Caller, RESOURCES_API, STORAGE_API } from "../../clients/azure/arm";
import type { Cloud } from "../../clients/azure/cloud";
import type { Environment } from "../../model/environment";
import { subscriptionScope } from "../../model/ids";
import type { Layer } from "../../model/layers";
import { grantCommand, providersOf, type RemoteState, type Right, rightsOf, stateRightOf } from "../../model/rights";
import { remoteStateOf } from "../../workspace";
import { check, type Check, fail, ok, type Result, warn } from "./check";
import { checkExistingCluster } from "./existing-cluster";
import { checkNamedResources } from "./named-resources";
import { checkRegion } from "./region";

/** Reads only. Each step needs the one before it to have passed; the last ones are independent. */
export async function checkAzure(environment: Environment, layers: readonly Layer[], cloud: Cloud): Promise<Check[]> {
  const arm = new ArmClient(environment, cloud);
  const signIn = await check("sign-in", async () => signedIn(await arm.caller()));
  if (signIn.status === "fail") return [signIn, notChecked("subscription, providers and rights", "sign-in")];
  const subscription = await check("subscription", () => subscriptionOf(environment, arm));
  if (subscription.status === "fail") return [signIn, subscription, notChecked("providers and rights", "subscription")];

  const state = remoteStateOf(environment);
  const region = layers.includes("infra") ? checkRegion(environment, layers, arm) : [];
  const existing = checkExistingCluster(environment, arm).catch((error: unknown) =>
    check("existing cluster", () => Promise.reject(error)),
  );
  const checks = Promise.all([
    signIn,
    subscription,
    check("providers", () => providers(environment, arm)),
    ...layers.map((layer) => check(`rights for ${layer}`, () => rights(environment, layer, arm))),
    ...checkNamedResources(environment, arm),
    ...(state ? layers.map((layer) => check(`state of ${layer}`, () => storage(environment, state, layer, arm))) : []),
  ]);
  return (await Promise.all([checks, existing, region])).flat();
}

export function notChecked(name: string, because: string): Check {
  return { name, ...warn("not checked", `fix the ${because} first`) };
}

function signedIn({ method, name, objectId }: Caller): Result {
  return ok(`${name ?? "signed in"}${objectId ? ` (object id ${objectId})` : ""}, with ${method}`);
}

async function subscriptionOf({ subscriptionId, tenantId }: Environment, arm: ArmClient): Promise<Result> {
  type Subscription = { displayName?: string; state?: string; tenantId?: string };
  const fix = "check subscriptionId and tenantId against `az account list`, and that you hold a role there";
  const found = await arm.get<Subscription>(subscriptionScope(subscriptionId), "2022-12-01").catch((error: unknown) => {
    if (!(error instanceof ArmError) || error.status >= 429) throw error;
  });
  if (!found) return fail(`${subscriptionId} is not visible to this caller in tenant ${tenantId}`, fix);
  const label = `${found.displayName} (${subscriptionId})`;
  if (found.tenantId && found.tenantId.toLowerCase() !== tenantId)
    return fail(`${label} is in tenant ${found.tenantId}`, fix);
  if (found.state !== "Enabled") {
    return (found.state === "PastDue" ? warn : fail)(`${label} is ${found.state}`, "ask its owner to enable it");
  }
  const ambient = process.env.ARM_SUBSCRIPTION_ID?.toLowerCase();
  if (!ambient || ambient === subscriptionId) return ok(label);
  const ignored = `${label} will be used, not the ${ambient} in ARM_SUBSCRIPTION_ID`;
  return warn(ignored, "unset the variable, or correct the file");
}

async function providers(environment: Environment, arm: ArmClient): Promise<Result> {
  const { subscriptionId } = environment;
  const needed = providersOf(environment);
  const scope = subscriptionScope(subscriptionId);
  const known = await arm.list<{ namespace: string; registrationState: string }>(`${scope}/providers`, RESOURCES_API);
  const registered = known
    .filter((one) => one.registrationState === "Registered")
    .map((one) => one.namespace.toLowerCase());
  const missing = needed.filter((name) => !registered.includes(name.toLowerCase()));
  if (missing.length === 0) return ok(`all ${needed.length} are registered`);
  const allowed = await Promise.all(missing.map((name) => arm.can(scope, `${name}/register/action`)));
  const commands = missing.map((name) => `az provider register --subscription ${subscriptionId} --namespace ${name}`);
  return allowed.every(Boolean)
    ? warn(`not registered: ${missing.join(", ")}`, "deploy infra, which registers them")
    : fail(`not registered, and you may not register them: ${missing.join(", ")}`, ...commands);
}

async function rights(environment: Environment, layer: Layer, arm: ArmClient): Promise<Result> {
  const missing = await arm.missing(rightsOf(environment, layer));
  if (missing.length === 0) return ok("all held");
  const { objectId } = await arm.caller();
  if (layer !== "software")
    return lacking(missing, objectId, "or leave this layer to someone else, and check yours with --layer");

  // These come from infra-access, so before a first deployment nobody has them.
  const admins = environment.access.clusterAdmins;
  const found = `not held yet: ${missing.map(({ role }) => role).join(", ")}`;
  if (admins.some(({ id }) => id === objectId)) return warn(found, "deploy infra-access, which grants them to you");
  return admins.some(({ type }) => type === "Group")
    ? warn(found, "deploy infra-access, and be a member of a group under access.clusterAdmins")
    : fail(found, `add ${objectId ?? "yourself"} to access.clusterAdmins, then deploy infra-access`);
}

async function storage(environment: Environment, state: RemoteState, layer: Layer, arm: ArmClient): Promise<Result> {
  const right = stateRightOf(environment, state, layer);
  if (
    (await arm.can(right.scope, "Microsoft.Storage/storageAccounts/blobServices/containers/read")) &&
    !(await arm.get(right.scope, STORAGE_API))
  ) {
    const found = `${state.storageAccount} or its container does not exist`;
    return fail(found, `run \`drydock state create ${environment.name}\``);
  }
  const missing = await arm.missing([right]);
  return missing.length === 0 ? ok(`in ${state.storageAccount}`) : lacking(missing, (await arm.caller()).objectId);
}

function lacking(missing: readonly Right[], objectId: string | undefined, ...otherwise: string[]): Result {
  const actions = new Set(missing.flatMap((right) => right.actions));
  const grants = missing.map((right) => `ask for: ${grantCommand(right, objectId)}`);
  return fail(["you lack", ...actions].join("\n"), ...grants, ...otherwise);
}
