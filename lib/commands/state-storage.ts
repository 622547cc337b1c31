import { setTimeout as sleep } from "node:timers/promises";
import { ArmClient, ArmError, RESOURCES_API, STORAGE_API } from "../clients/azure/arm";
import { DrydockError, UserError } from "../errors";
import type { Environment } from "../model/environment";
import { resourceGroupId, resourceId, subscriptionScope } from "../model/ids";
import { type Layer, LAYERS } from "../model/layers";
import { grantCommand, type RemoteState, stateRightOf } from "../model/rights";
import type { Reporter } from "../reporter";
import type { CommandContext } from "./context";
import { refusePlaceholders } from "./placeholders";

const REGISTRATION_POLLS = 150;
const KEEP_DELETED = { enabled: true, days: 30 };

export interface StateStorage {
  readonly account: string;
  /** What this run wrote. Empty when everything was there. */
  readonly changed: readonly string[];
  readonly warnings: readonly string[];
  /** Whoever deploys these layers needs this role. */
  readonly grants: readonly { layers: readonly Layer[]; role: string; scope: string; command: string }[];
}

/** Creates what is missing of the storage that `state:` names. Several environments may share it. */
export async function createStateStorage(
  environment: Environment,
  { cloud, reporter }: CommandContext,
): Promise<StateStorage> {
  const { state, name } = environment;
  if (!state) {
    throw new UserError(`the environment ${name} does not say where its state is to be kept`, {
      next: "add `state: { resourceGroup: rg-tfstate, storageAccount: NAME }` to its file; NAME must be unique in Azure",
    });
  }
  refusePlaceholders(environment, cloud);
  try {
    return await create(environment, state, new ArmClient(environment, cloud), reporter);
  } catch (error) {
    if (!(error instanceof ArmError)) throw error;
    const next = /^StorageAccount(AlreadyTaken|InAnother|AlreadyExists)/.test(error.code)
      ? "choose another state.storageAccount, or name the resource group that holds this one"
      : error.code === "AuthorizationFailed"
        ? "have someone with Contributor on the subscription run this"
        : "fix that, then run this again";
    throw new DrydockError(error.summary, { details: error.details, next });
  }
}

async function create(
  environment: Environment,
  state: RemoteState,
  arm: ArmClient,
  reporter: Reporter,
): Promise<StateStorage> {
  const { location, project, owner } = environment;
  const tags = { ...environment.tags, project, owner };
  const changed: string[] = [];
  const write = async (id: string, version: string, body: object): Promise<void> => {
    reporter.say(`► writing ${id}`);
    await arm.put(id, version, body);
    changed.push(id);
  };

  const group = resourceGroupId(state.subscriptionId, state.resourceGroup);
  if (!(await arm.get(group, RESOURCES_API))) await write(group, RESOURCES_API, { location, tags });

  const account = resourceId(group, "Microsoft.Storage/storageAccounts", state.storageAccount);
  const existing = (await arm.get(account, STORAGE_API))?.properties;
  // An interrupted run leaves the account half made. Repeating the request waits for it.
  const ours = !existing || ["Creating", "ResolvingDNS"].includes(String(existing.provisioningState));
  if (ours) {
    await register(arm, resourceId(subscriptionScope(state.subscriptionId), "Microsoft.Storage"), reporter);
    const properties = {
      allowSharedKeyAccess: false,
      defaultToOAuthAuthentication: true,
      allowBlobPublicAccess: false,
      supportsHttpsTrafficOnly: true,
      minimumTlsVersion: "TLS1_2",
    };
    await write(account, STORAGE_API, { location, tags, kind: "StorageV2", sku: { name: "Standard_ZRS" }, properties });
  }

  const blobs = `${account}/blobServices/default`;
  const service = (await arm.get(blobs, STORAGE_API))?.properties;
  if (!service?.isVersioningEnabled) {
    const kept = ["deleteRetentionPolicy", "containerDeleteRetentionPolicy"]
      .filter((key) => !(service?.[key] as { enabled?: boolean } | undefined)?.enabled)
      .map((key) => [key, KEEP_DELETED]);
    const properties = { ...service, ...Object.fromEntries(kept), isVersioningEnabled: true };
    await write(blobs, STORAGE_API, { properties });
  }

  const grants = new Map<string, StateStorage["grants"][number]>();
  for (const layer of LAYERS) {
    const right = stateRightOf(environment, state, layer);
    const { role, scope } = right;
    const layers = [...(grants.get(scope)?.layers ?? []), layer];
    grants.set(scope, { layers, role, scope, command: grantCommand(right) });
  }
  for (const container of grants.keys()) {
    if (!(await arm.get(container, STORAGE_API)))
      await write(container, STORAGE_API, { properties: { publicAccess: "None" } });
  }

  // Something else may depend on the keys of an account that was already there.
  const warnings =
    ours || existing.allowSharedKeyAccess === false
      ? []
      : [`${state.storageAccount} accepts account keys, with which any Contributor can read all state; turn them off`];
  return { account, changed, warnings, grants: [...grants.values()] };
}

async function register(arm: ArmClient, provider: string, reporter: Reporter): Promise<void> {
  for (let polls = 0; polls < REGISTRATION_POLLS; polls++) {
    const { registrationState } = (await arm.get<{ registrationState?: string }>(provider, RESOURCES_API)) ?? {};
    if (registrationState === "Registered") return;
    if (polls > 0) await sleep(2000);
    else {
      reporter.say(`► registering ${provider}`);
      await arm.post(`${provider}/register`, RESOURCES_API);
    }
  }
  throw new DrydockError("Azure is still registering Microsoft.Storage", { next: "run this again in a few minutes" });
}
