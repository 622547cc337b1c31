import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ensureTools, type Tools } from "../lib/clients/toolchain/install";
import { UserError } from "../lib/errors";
import type { Layer } from "../lib/model/layers";
import type { Reporter } from "../lib/reporter";
import { Entra } from "./arm/entra";
import { CLUSTER, parseId, RESOURCE_GROUP, same } from "./arm/ids";
import { azureListener } from "./arm/listener";
import { ArmError, type ArmRequest, type ArmResponse, textField } from "./arm/protocol";
import { ResourceManager } from "./arm/resource-manager";
import { type Caller, CALLER_NAMES } from "./arm/rights";
import { type ArmResource, Store } from "./arm/store";
import type { Write } from "./arm/types/resource-type";
import { STORAGE_SUFFIX } from "./arm/types/services";
import { Vaults } from "./arm/vaults";
import { tokenFor } from "./cluster/azure-rbac";
import { chartRepository } from "./cluster/charts";
import { Clusters } from "./clusters";
import { DATA_DOMAINS, emptyDataPlane } from "./data-plane";
import { leaveInAzure } from "./existing/azure";
import { clusterIdOf, type ExistingCluster, SHARED_CLUSTER } from "./existing/cluster";
import { AzureFaults } from "./faults/azure";
import { ArmedFaults, type Fault } from "./faults/catalogue";
import { GitHost } from "./git";
import { gateway, listen } from "./loopback";
import type { SandboxOptions } from "./options";
import { signalGroup } from "./process";
import { installPrograms } from "./programs";
import { adminsIn, existingClustersIn, releasesIn } from "./project";
import { Remarks } from "./remarks";
import { StandIns } from "./stand-ins";
import { findAzurite, StateStorage } from "./state-storage";
import { selfSignedCertificate } from "./tls";
import type { Endpoints } from "./variables";

/** A line of JSON for each resource that was written or deleted, also by a template or with its group. */
const CHANGES_LOG = "arm-changes.log";
const BLOB_HOSTS = `.blob.${STORAGE_SUFFIX}`;
/** Long enough for Terraform to act on a signal before it gets its answer. */
const SIGNAL_MS = 2000;

function usesRemoteState({ remoteState, fault }: SandboxOptions): boolean {
  return remoteState === true || fault?.includes("stale-lock") === true;
}

/** The sandbox's own, unless the project's files name only others. */
function clusterToBeginWith(
  projectDirectory: string,
  { existingCluster }: SandboxOptions,
): ExistingCluster | undefined {
  if (existingCluster !== true) return existingCluster || undefined;
  const named = existingClustersIn(projectDirectory);
  const isShared = (cluster: ExistingCluster): boolean => same(clusterIdOf(cluster), clusterIdOf(SHARED_CLUSTER));
  return named.some(isShared) ? SHARED_CLUSTER : (named[0] ?? SHARED_CLUSTER);
}

/** Refuses a sandbox that could not run, and installs what it needs. */
export async function prepare(projectDirectory: string, options: SandboxOptions, reporter?: Reporter): Promise<Tools> {
  if (usesRemoteState(options)) findAzurite(projectDirectory);
  return ensureTools("sandbox", reporter);
}

/** A stand-in for Azure on loopback, in which a real control plane starts for each cluster that is created. */
export class Sandbox {
  readonly faults = new ArmedFaults();
  readonly standIns = new StandIns();
  readonly vaults: Vaults;
  /** The ids of what has been written or deleted. */
  readonly changed = new Set<string>();
  private readonly store = new Store();
  private readonly azureFaults: AzureFaults;
  private readonly arm: ResourceManager;
  private readonly clusters: Clusters;
  /** The process groups of the commands that are running. */
  private readonly commands = new Set<number>();
  private readonly remarks = new Remarks(this.store, this.standIns);
  private storage?: StateStorage;

  private constructor(
    readonly endpoints: Endpoints,
    options: SandboxOptions,
    tools: Tools,
    git: GitHost,
    private readonly closing: AbortController,
  ) {
    for (const fault of options.fault ?? []) this.faults.add(fault);
    this.azureFaults = new AzureFaults(this.faults, this.store);
    this.vaults = new Vaults(this.store, options.madeUpValues);
    this.clusters = new Clusters(this.store, this.faults, {
      ...options,
      directory: endpoints.directory,
      bin: tools.bin,
      vaults: this.vaults,
      appReadySeconds: options.readyAfter,
      reach: (repository) => git.reach(endpoints.gateway, repository),
      noCluster: endpoints.gateway,
      onHelmInstall: () => this.signalCommands("software"),
      onObject: (object) => this.standIns.object(object),
    });
    this.arm = new ResourceManager(this.store, {
      beforeWrite: (write) => this.azureFaults.beforeWrite(write),
      afterWrite: (write) => this.afterWrite(write),
      afterDelete: (caller, deleted) => {
        for (const { id } of deleted) this.logChange(caller, "delete", id);
        return this.clusters.sync();
      },
      secretsIn: (vault) => this.vaults.namesIn(vault),
      kubeconfig: (cluster) => {
        this.azureFaults.beforeKubeconfig(cluster);
        return this.clusters.kubeconfig(cluster);
      },
    });
  }

  /** Whatever is in `directory` is replaced. */
  static async start(projectDirectory: string, directory: string, options: SandboxOptions): Promise<Sandbox> {
    const tools = await prepare(projectDirectory, options);
    rmSync(directory, { recursive: true, force: true });
    mkdirSync(join(directory, "home"), { recursive: true, mode: 0o700 });
    installPrograms(directory, tools);
    const certificate = await selfSignedCertificate(DATA_DOMAINS.map((domain) => `*.${domain}`));
    writeFileSync(join(directory, "certificate.pem"), certificate.cert);

    const closing = new AbortController();
    const entra = new Entra();
    writeFileSync(join(directory, "federated-token"), entra.secret, { mode: 0o600 });
    const azure = createServer(certificate);
    const charts = chartRepository({
      ...options,
      releasesOf: (chart, isReal) => releasesIn(projectDirectory, chart, isReal),
      onStandIn: (standIn) => sandbox.standIns.add(standIn),
    });
    const dataPlane = createServer(certificate, emptyDataPlane);
    const type = options.workingTree ? "working tree" : "commits";
    const git = new GitHost({
      ...options,
      projectDirectory,
      directory,
      onRead: (name) => sandbox.standIns.add({ where: "git", type, name, treatment: "pushed" }),
    });
    const proxy = gateway({ charts, git: (request, response) => void git.answer(request, response) }, (host) => {
      if (host.endsWith(BLOB_HOSTS) && sandbox.storage) return sandbox.storage.front;
      return DATA_DOMAINS.some((domain) => host.endsWith(`.${domain}`)) ? dataPlane : undefined;
    });
    const tokens = Object.fromEntries(CALLER_NAMES.map((name) => [name, tokenFor(name)]));
    const existing = clusterToBeginWith(projectDirectory, options);
    const endpoints: Endpoints = {
      projectDirectory,
      directory,
      azure: await listen(azure, closing.signal),
      gateway: `http://${await listen(proxy, closing.signal)}`,
      clientSecret: entra.secret,
      clusterTokens: tokens as Endpoints["clusterTokens"],
      remoteState: usesRemoteState(options),
      existingCluster: existing && clusterIdOf(existing),
      // The files may change while the sandbox runs.
      get repositories() {
        return git.addresses(this.gateway);
      },
    };
    const sandbox: Sandbox = new Sandbox(endpoints, options, tools, git, closing);
    const { store } = sandbox;
    const listener = azureListener(entra, (call) => sandbox.answer(call), join(directory, "arm.log"));
    azure.on("request", listener);
    writeFileSync(join(directory, CHANGES_LOG), "");
    try {
      if (endpoints.remoteState) {
        const azurite = findAzurite(projectDirectory);
        sandbox.storage = await StateStorage.start({ azurite, directory, certificate, entra, store });
      }
      if (existing) await sandbox.leaveCluster(existing);
    } catch (error) {
      await sandbox.stop();
      throw error;
    }
    return sandbox;
  }

  /** Puts an empty container in Azure, with its account and group, as an earlier deployment would have left them. */
  leaveContainer(id: string, location: string): void {
    const service = parseId(id).parent;
    const { parent: account, group = "" } = parseId(service);
    for (const each of [group, account]) this.store.set(each, { location });
    for (const each of [service, id]) this.store.set(each, {});
  }

  commandStarted(group: number): void {
    this.commands.add(group);
  }

  /** Resolves with what whoever ran the command should be told. */
  async commandEnded(group: number, failed = false): Promise<string[]> {
    if (!this.commands.delete(group) || this.commands.size > 0) return [];
    await this.applyIdleFaults();
    return this.remarks.commandEnded(failed);
  }

  async armFault(fault: Fault): Promise<void> {
    if (fault === "stale-lock" && !this.storage) {
      throw new UserError("stale-lock needs remote state", { next: "start the sandbox with --remote-state" });
    }
    this.faults.add(fault);
    await this.clusters.forwardFaults();
    await this.applyIdleFaults();
  }

  async clearFault(fault: Fault): Promise<void> {
    this.faults.delete(fault);
    await this.clusters.forwardFaults(fault);
  }

  /** Ends every process and server. The directory stays. */
  async stop(): Promise<void> {
    this.closing.abort();
    await Promise.all([this.clusters.stop(), this.storage?.stop()]);
  }

  private async leaveCluster(cluster: ExistingCluster): Promise<void> {
    const resource = await leaveInAzure(this.store, cluster).catch((error: unknown) => {
      if (!(error instanceof ArmError)) throw error;
      throw new UserError(`the sandbox cannot stand in for the cluster ${cluster.name}`, {
        details: [error.message],
        next: "its region offers a fixed list of versions and revisions, and Azure's may offer more: see docs/sandbox.md",
      });
    });
    await this.clusters.startInUse(resource, cluster.objects);
  }

  private logChange(caller: Caller, change: "write" | "delete", id: string): void {
    this.changed.add(id);
    const entry = { time: new Date(), caller, change, id };
    appendFileSync(join(this.endpoints.directory, CHANGES_LOG), `${JSON.stringify(entry)}\n`);
  }

  private async answer(call: ArmRequest): Promise<ArmResponse> {
    this.remarks.asked(call.path);
    return this.azureFaults.intercept(call) ?? this.arm.handle(call);
  }

  private async afterWrite(write: Write): Promise<void> {
    const { type } = write.target;
    this.logChange(write.caller, "write", write.target.id);
    this.standIns.resource(write.target);
    this.remarks.written(write.target);
    // On a cluster that exists, a new environment begins with its group.
    const isBeginning = same(type, CLUSTER) || (this.endpoints.existingCluster && same(type, RESOURCE_GROUP));
    if (isBeginning && !write.previous) {
      for (const admin of adminsIn(this.endpoints.projectDirectory)) this.store.deployers.add(admin);
    }
    await this.clusters.sync();
    this.azureFaults.afterWrite(write);
    if (same(type, CLUSTER)) await this.signalCommands("infra");
    if (/^Microsoft\.Authorization\//i.test(type)) await this.signalCommands("infra-access");
  }

  private async signalCommands(layer: Layer): Promise<void> {
    if (this.commands.size === 0) return;
    const interrupt = this.faults.take(`interrupt-${layer}`);
    if (!interrupt && !this.faults.take(`kill-${layer}`)) return;
    for (const group of this.commands) signalGroup(group, interrupt ? "SIGINT" : "SIGKILL");
    await sleep(SIGNAL_MS);
  }

  /** The faults that happen between two commands, as soon as there is something for them to happen to. */
  private async applyIdleFaults(): Promise<void> {
    if (this.storage?.hasState && this.faults.take("stale-lock")) await this.storage.leaveStaleLock();
    const cluster = this.store.list(CLUSTER).at(-1);
    if (!cluster) return;
    if (this.faults.take("auto-upgrade")) this.azureFaults.upgrade(cluster);
    const recreate = this.faults.take("cluster-recreated");
    if (recreate || this.faults.take("cluster-deleted")) await this.callAsOwner("DELETE", cluster);
    if (recreate) await this.callAsOwner("PUT", cluster);
  }

  private async callAsOwner(method: string, cluster: ArmResource): Promise<void> {
    const body = { ...cluster, properties: { ...cluster.properties, resourceUID: undefined, oidcIssuerProfile: {} } };
    const tenantId = textField(cluster, "properties.aadProfile.tenantID");
    const query = new URLSearchParams({ "api-version": "2026-04-01" });
    await this.arm.handle({ caller: "owner", tenantId, method, path: cluster.id, query, body });
  }
}
