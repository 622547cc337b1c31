import { randomBytes } from "node:crypto";
import { DrydockError, UserError } from "../../lib/errors";
import { knownResources, principalsOf, reaches, scopesHeld } from "./holders";
import { same, VAULT } from "./ids";
import { listField, textField, type Json } from "./protocol";
import { type Caller, isDeployer } from "./rights";
import type { ArmResource, Store } from "./store";
import { VAULT_SUFFIX } from "./types/stored";

const WRITERS = ["Key Vault Secrets Officer", "Key Vault Administrator"];
const ROLES = { get: ["Key Vault Secrets User", "Key Vault Certificate User", ...WRITERS], set: WRITERS };
const SECRET_NAME = /^[a-z\d-]{1,127}$/i;
const MOST_BYTES = 25_600;

export interface VaultValue {
  /** @default the only vault that there is */
  readonly vault?: string;
  readonly name: string;
  readonly value: string;
}

/** The secrets in every key vault. They outlive a deleted vault, which Azure keeps until it is purged. */
export class Vaults {
  /** Each value that was made up, as `vault/name`. */
  readonly madeUp: string[] = [];
  private readonly values = new Map<string, string>();

  constructor(
    private readonly store: Store,
    private readonly makesUpValues = false,
  ) {}

  /** Undefined if there is no such secret. Throws the vault's refusal. */
  read(principal: string, url: string, name: string): string | undefined {
    const host = URL.canParse(url) ? new URL(url).hostname : url;
    const [vault = "", ...domain] = host.split(".");
    if (!["vault.azure.net", VAULT_SUFFIX].includes(domain.join("."))) {
      throw new Error(`StatusCode=0 -- Original Error: dial tcp: lookup ${host}: no such host`);
    }
    if (!SECRET_NAME.test(name)) {
      throw new Error(failure(400, "BadParameter", `The request URI contains an invalid name: ${name}`));
    }
    if (!this.allows([principal], "get", vault, name)) {
      const action = `Action: '${VAULT}/secrets/getSecret/action'`;
      const message = `Caller is not authorized to perform action on resource. Caller: oid=${principal} ${action} Vault: ${vault}`;
      throw new Error(failure(403, "Forbidden", message));
    }
    const key = `${vault}/${name}`;
    if (this.makesUpValues && !this.values.has(key.toLowerCase())) {
      this.values.set(key.toLowerCase(), randomBytes(16).toString("hex"));
      this.madeUp.push(key);
    }
    return this.values.get(key.toLowerCase());
  }

  /** As `az keyvault secret set`. Returns the vault's name. */
  set(caller: Caller, { vault: given, name, value }: VaultValue): string {
    if (!SECRET_NAME.test(name)) {
      throw new UserError(`a vault cannot hold a secret named "${name}": use 1 to 127 letters, digits and dashes`);
    }
    if (value === "" || Buffer.byteLength(value) > MOST_BYTES) {
      throw new UserError(`the value has ${Buffer.byteLength(value)} bytes: give 1 to ${MOST_BYTES} on standard input`);
    }
    const vault = this.choose(given);
    // Who may write to the customer's own vault was settled outside the sandbox.
    const ownsIt = !this.store.get(vault.id) && isDeployer(caller);
    if (!ownsIt && !this.allows(principalsOf(this.store, caller), "set", vault.name, name)) {
      throw new DrydockError(
        `${caller} may not set secrets in ${vault.name}: that takes ${WRITERS[0]}, which infra-access grants to the cluster's admins`,
      );
    }
    this.values.set(`${vault.name}/${name}`.toLowerCase(), value);
    return vault.name;
  }

  namesIn(vault: string): string[] {
    const prefix = `${vault.toLowerCase()}/`;
    return [...this.values.keys()].filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
  }

  private choose(name: string | undefined): ArmResource {
    const all = knownResources(this.store, VAULT);
    const [vault, ...others] = all.filter((each) => same(each.name, name ?? each.name));
    if (vault && others.length === 0) return vault;
    if (all.length === 0) throw new UserError("the sandbox has no vault yet: deploy infra and infra-access first");
    const problem = name ? `the sandbox has no vault named ${name}` : "the sandbox has several vaults";
    throw new UserError(`${problem}: give --vault one of ${all.map((each) => each.name).join(", ")}`);
  }

  private allows(principals: readonly string[], verb: keyof typeof ROLES, vaultName: string, name: string): boolean {
    const { store } = this;
    const vault = knownResources(store, VAULT).find((each) => same(each.name, vaultName));
    if (vault && store.get(vault.id) && vault.properties.enableRbacAuthorization !== true) {
      return listField<Json>(vault, "properties.accessPolicies").some(
        (policy) =>
          principals.some((id) => same(id, textField(policy, "objectId"))) &&
          listField(policy, "permissions.secrets").some((each) => same(each, verb) || same(each, "all")),
      );
    }
    const secret = vault && `${vault.id}/secrets/${name}`;
    return scopesHeld(store, principals, ROLES[verb]).some((scope) => reaches(store, scope, secret));
  }
}

function failure(status: number, code: string, message: string): string {
  const answer = `Service returned an error. Status=${status} Code="${code}" Message="${message}"`;
  return `Failure responding to request: StatusCode=${status} -- Original Error: autorest/azure: ${answer}`;
}
