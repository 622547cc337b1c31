import { type ITerraformDependable, TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { UserError } from "../../lib/errors";
import { DEFAULTS } from "../../lib/model/defaults";
import { hash } from "../../lib/model/names";
import { byName, sortedEntries, unique } from "../../lib/records";
import { type SecretPlan, vaultNamesOf } from "../../lib/runtime/secrets/contract";
import { Component } from "../terraform/component";
import { earlierDeclaration } from "../terraform/declarations";
import { describeAs } from "../terraform/describe";
import { address } from "../terraform/terraform-data";
import { json } from "../terraform/text";
import { planOf, type SecretDefinition } from "./secret-plan";
import type { VaultAccess } from "./vault-access";
import { HealthWait, type InClusterProps, Wait } from "./wait";

/** A Secret that something else makes, such as a database's `credentials(...)`. */
export interface SecretSource {
  readonly namespace: string;
  readonly ready: ITerraformDependable;
}

export interface SecretProps extends InClusterProps, SecretDefinition {
  /** The Secrets that templates name as `{name/key}`. @default none */
  readonly reads?: Readonly<Record<string, Secret | SecretSource>>;
  /** @default 600 */
  readonly timeoutSeconds?: number;
  /** Required if a value from the vault reaches a key. */
  readonly vault?: VaultAccess;
}

type CommonProps = Pick<SecretProps, keyof InClusterProps | "reads" | "timeoutSeconds">;

export interface SecretsProps extends CommonProps {
  /** None may have a value from the vault. */
  readonly secrets: readonly SecretDefinition[];
}

/** For each Secret, its plan and the step that writes it. */
const internals = new WeakMap<object, { readonly plan: SecretPlan; readonly written: Wait }>();

function planned(scope: Construct, definition: SecretDefinition, { reads = {} }: CommonProps): SecretPlan {
  const sources = Object.entries(reads).map(
    ([name, source]) => [name, internals.get(source)?.plan ?? (source as SecretSource)] as const,
  );
  const plan = planOf(scope.node.path, definition, new Map(sources));
  earlierDeclaration(scope, `the Secret ${plan.name}`, json(plan));
  return plan;
}

/** Terraform gives a step a new id each time that it runs. */
function whenRunAgain(steps: readonly ITerraformDependable[]): string | undefined {
  const resources = steps.filter((step) => TerraformResource.isTerraformResource(step));
  return resources.map((step) => `\${${address(step)}.id}`).join(" ") || undefined;
}

/** The step that writes Secrets. It runs after those that they are composed from, and again whenever one of those does. */
function write(scope: Construct, Step: typeof Wait, name: string, secrets: SecretPlan[], props: CommonProps): Wait {
  const { cluster, reads = {}, timeoutSeconds = DEFAULTS.timeoutSeconds, dependsOn = [] } = props;
  const sources = unique(sortedEntries(reads).map(([, source]) => internals.get(source)?.written ?? source.ready));
  return new Step(scope, "Default", {
    cluster,
    task: { kind: "secret", name, secrets, timeoutSeconds },
    trigger: whenRunAgain(sources),
    dependsOn: unique([...dependsOn, ...sources]),
  });
}

/** Lengths and namespaces are left out, since they change no value. */
function fingerprintOf(plans: readonly SecretPlan[]): string {
  return hash(json(plans.map(({ type, keys }) => ({ type, keys }))).replace(/TfToken\[[^\]]*\]/g, ""));
}

/**
 * A Secret with the same values in each of its namespaces. They are put together in the cluster, so Terraform sees none
 * but literals. No destroy deletes it.
 */
export class Secret extends Component {
  readonly name: string;
  readonly namespaces: readonly string[];
  /** Passes once every copy is whole. */
  readonly ready: ITerraformDependable;
  /** Changes with the definition of its keys, and of those that they are composed from. For a pod's annotation. */
  readonly fingerprint: string;

  constructor(scope: Construct, id: string, props: SecretProps) {
    super(scope, id);
    const { cluster, name, vault, timeoutSeconds = DEFAULTS.timeoutSeconds } = props;
    const plan = planned(this, props, props);
    const isSynced = vaultNamesOf(plan).length > 0 && plan.namespaces.length > 0;
    const written = write(this, isSynced ? Wait : HealthWait, name, [plan], props);
    internals.set(this, { plan, written });
    this.name = name;
    this.namespaces = plan.namespaces;
    this.fingerprint = fingerprintOf([plan]);
    this.ready = written;
    if (!isSynced) return;

    if (!vault) throw new UserError(`${this.node.path}: it has a value from a vault`, { next: "give it `vault`" });
    const release = vault.fill(this, plan, written);
    const filled = new HealthWait(this, "healthy", {
      cluster,
      task: { kind: "vault-secret", ...plan, vault: vault.vaultName, timeoutSeconds },
      trigger: `${whenRunAgain([written])} \${${address(release)}.metadata.revision} ${vault.revision}`,
      dependsOn: [release],
    });
    this.ready = describeAs(filled, { role: "health", release });
  }
}

/** Several Secrets in one step of Terraform's, which saves a process for each. */
export class Secrets extends Component {
  readonly ready: ITerraformDependable;
  /** As a `Secret`'s, for all of them. */
  readonly fingerprint: string;

  constructor(scope: Construct, id: string, props: SecretsProps) {
    super(scope, id);
    const plans = props.secrets.map((definition) => planned(this, definition, props)).sort(byName);
    const synced = plans.find((plan) => vaultNamesOf(plan).length > 0);
    if (synced) {
      throw new UserError(`${this.node.path}: ${synced.name} has a value from a vault`, { next: "make it a `Secret`" });
    }
    const [first = id, ...others] = plans.map(({ name }) => name);
    this.ready = write(
      this,
      HealthWait,
      others.length > 0 ? `${first} and ${others.length} more` : first,
      plans,
      props,
    );
    this.fingerprint = fingerprintOf(plans);
  }
}
