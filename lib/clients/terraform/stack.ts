import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Layer } from "../../model/layers";
import type { Terraform } from "./cli";
import { type PlanSummary, summarizePlan, type TerraformEvent } from "./events";
import { TerraformError } from "./failure";
import { trimPlan } from "./plan-text";
import { Providers } from "./providers";
import { parseState, readState, type State, type StateResource } from "./state";

/** Most of a run is waiting, so Terraform's default of 10 would only make independent resources queue. */
const PARALLELISM = "-parallelism=256";
const NEEDS_INIT = /terraform init|tofu init|Required plugins are not installed|Failed to load plugin schemas/;

/** Terraform merges a file with such a name into the resources of the others. */
const HELD_FILE = "held_override.tf.json";

/** A saved plan holds a copy of the state, so none is left lying about. */
const savedPlans = new Set<string>();
process.once("exit", () => savedPlans.forEach((file) => rmSync(file, { force: true })));

type Body = Readonly<Record<string, unknown>>;
type ByName = Readonly<Record<string, Body>>;

/** The parts of a synthesized `cdk.tf.json` that drydock reads. */
export interface StackJson {
  readonly terraform?: { readonly backend?: ByName; readonly required_providers?: ByName };
  readonly provider?: Readonly<Record<string, readonly Body[]>>;
  readonly module?: ByName;
  readonly variable?: ByName;
  readonly locals?: Body;
  readonly resource?: Readonly<Record<string, ByName>>;
  readonly data?: Readonly<Record<string, ByName>>;
}

export interface PlanRequest {
  readonly destroy?: boolean;
  readonly replace?: readonly string[];
  /** The id of an existing object, by the address that is to adopt it. */
  readonly imports?: ReadonlyMap<string, string>;
  /** @default true */
  readonly refresh?: boolean;
  /** Plan only these addresses, and what they come after. @default all */
  readonly targets?: readonly string[];
  /** Resources to leave as they are, whatever the stack now says of them. @default none */
  readonly held?: readonly string[];
}

/** A resource's attributes before and after the saved plan. */
export interface PlannedResource {
  readonly address: string;
  readonly type: string;
  readonly change: {
    readonly actions: readonly string[];
    readonly before: Readonly<Record<string, unknown>> | null;
    readonly after: Readonly<Record<string, unknown>> | null;
  };
}

function unchanging(address: string): object {
  const [type = "", name = ""] = address.split(".");
  return { [type]: { [name]: { lifecycle: { ignore_changes: "all" } } } };
}

/** One synthesized stack in its working folder. It keeps the latest plan, which `apply` and `show` then use. */
export class Stack {
  readonly name: string;
  readonly config: StackJson;
  private readonly providers: Providers;
  /** The stack that this one is a part of. */
  private whole?: Stack;
  private readonly planFile = `${process.pid}.tfplan`;

  /** Values for the input variables, if the stack declares them. */
  readonly variables = new Map<string, string>();

  /** @param lockFile The project's own choice of providers, if that file exists. */
  constructor(
    private readonly terraform: Terraform,
    readonly layer: Layer,
    readonly directory: string,
    private readonly lockFile?: string,
  ) {
    this.name = basename(directory);
    this.config = JSON.parse(readFileSync(join(directory, "cdk.tf.json"), "utf8")) as StackJson;
    this.providers = new Providers(terraform, directory, [this.config.terraform, this.config.module], lockFile);
  }

  /** Undefined when the state is remote. */
  get stateFile(): string | undefined {
    const { backend = { local: {} } } = this.config.terraform ?? {};
    return backend.local && resolve(this.directory, String(backend.local.path ?? "terraform.tfstate"));
  }

  async state(): Promise<State> {
    if (this.stateFile) return readState(this.stateFile);
    return parseState(await this.run("state", "pull"), `the remote state of ${this.name}`);
  }

  /** What the state holds: nothing when the layer is not deployed. */
  async resources(): Promise<StateResource[]> {
    return (await this.state()).resources;
  }

  /** Plans under the state's lock, for `apply`. */
  plan(request: PlanRequest = {}): Promise<PlanSummary> {
    return this.makePlan(request, []);
  }

  /** Plans without the lock, so that it changes nothing and holds nobody up. */
  preview(request: PlanRequest = {}): Promise<PlanSummary> {
    return this.makePlan(request, ["-lock=false"]);
  }

  apply(onEvent: (event: TerraformEvent) => void): Promise<void> {
    return this.terraform.stream(this.directory, ["apply", "-json", PARALLELISM, this.planFile], onEvent);
  }

  /** The plan in Terraform's own words, attribute by attribute. */
  async show(isHidden: (address: string) => boolean): Promise<string> {
    return trimPlan(await this.run("show", this.planFile), isHidden);
  }

  async plannedResources(): Promise<readonly PlannedResource[]> {
    const plan = JSON.parse(await this.run("show", "-json", this.planFile)) as { resource_changes?: PlannedResource[] };
    return plan.resource_changes ?? [];
  }

  /** Any other Terraform command; returns its stdout. */
  run(...args: string[]): Promise<string> {
    return this.afterInit(() => this.terraform.text(this.directory, args));
  }

  /** A copy of the stack that uses the given state file in place of its own backend. */
  withLocalState(file: string): Stack {
    const terraform = { ...this.config.terraform, backend: { local: { path: file } } };
    return this.copyInto("scratch", { ...this.config, terraform });
  }

  /** A copy with only some of its blocks, on the same state. If it lacks a resource, its plans must have `targets`. */
  withOnly(part: StackJson): Stack {
    const copy = this.copyInto("part", part);
    copy.whole = this;
    return copy;
  }

  /** As deep as the stack's own folder, so that relative paths hold. */
  private copyInto(folder: "scratch" | "part", config: StackJson): Stack {
    const directory = join(dirname(dirname(this.directory)), folder, this.name);
    // A part borrows its providers, while a scratch copy has a backend of its own to keep.
    const stale = folder === "part" ? [directory] : ["assets", HELD_FILE].map((name) => join(directory, name));
    for (const each of stale) rmSync(each, { recursive: true, force: true });
    const filter = (path: string): boolean => !basename(path).startsWith(".terraform");
    cpSync(this.directory, directory, { recursive: true, filter });
    writeFileSync(join(directory, "cdk.tf.json"), JSON.stringify(config));
    const copy = new Stack(this.terraform, this.layer, directory, this.lockFile);
    for (const [name, value] of this.variables) copy.variables.set(name, value);
    return copy;
  }

  private async makePlan(request: PlanRequest, flags: string[]): Promise<PlanSummary> {
    const { destroy = false, replace = [], imports = new Map<string, string>(), refresh = true } = request;
    const { targets = [], held = [] } = request;
    const args = ["plan", "-json", PARALLELISM, `-out=${this.planFile}`, ...flags];
    if (destroy) args.push("-destroy");
    if (!refresh) args.push("-refresh=false");
    args.push(...replace.map((address) => `-replace=${address}`), ...targets.map((address) => `-target=${address}`));
    for (const [name, value] of this.variables) if (this.config.variable?.[name]) args.push(`-var=${name}=${value}`);

    this.supplement(
      "adopt.tf.json",
      "import",
      [...imports].map(([to, id]) => ({ to, id })),
    );
    this.supplement(HELD_FILE, "resource", held.map(unchanging));
    savedPlans.add(join(this.directory, this.planFile));

    const events: TerraformEvent[] = [];
    await this.afterInit(() => this.terraform.stream(this.directory, args, (event) => events.push(event)));
    return summarizePlan(events);
  }

  /** Gives the next plan these blocks in a file beside the stack's own, and takes away those of the last. */
  private supplement(name: string, type: "import" | "resource", blocks: readonly object[]): void {
    const file = join(this.directory, name);
    if (blocks.length > 0) writeFileSync(file, JSON.stringify({ [type]: blocks }));
    else rmSync(file, { force: true });
  }

  private async afterInit<Result>(action: () => Promise<Result>): Promise<Result> {
    if (this.stateFile) mkdirSync(dirname(this.stateFile), { recursive: true });
    const install = (force: boolean): Promise<void> =>
      this.whole?.providers.lendTo(this.directory, force) ?? this.providers.install(force);
    await install(false);
    try {
      return await action();
    } catch (error) {
      if (!(error instanceof TerraformError && error.problems.some(({ message }) => NEEDS_INIT.test(message))))
        throw error;
      await install(true);
      return action();
    }
  }
}
