import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { resolve } from "node:path";
import { Chart } from "../constructs/kubernetes/chart";
import { DataKeeper } from "../constructs/kubernetes/data-keeper";
import { ImageApp } from "../constructs/kubernetes/image-app";
import { Ingress, type Site } from "../constructs/kubernetes/ingress";
import type { NapPool } from "../constructs/kubernetes/nap-pool";
import { Postgres } from "../constructs/kubernetes/postgres";
import type { StrictMtls } from "../constructs/kubernetes/strict-mtls";
import type { InClusterProps } from "../constructs/kubernetes/wait";
import { CertManager } from "../constructs/operators/cert-manager";
import { BarmanPlugin, CnpgOperator } from "../constructs/operators/cnpg";
import { ExternalDns } from "../constructs/operators/external-dns";
import type { OperatorProps } from "../constructs/operators/operator";
import { sortedEntries } from "../constructs/terraform/text";
import { UserError } from "../lib/errors";
import type { DatabaseSettings, Environment, OperatorChart } from "../lib/model/environment";
import { azureNames, backupContainerUrl } from "../lib/model/names";
import { istioRevisionFor } from "./namespace-plan";
import { findIdentity, restoreSource } from "./needs";

interface Dependencies {
  /** The cluster, and the gate as a dependency. */
  readonly gated: Required<InClusterProps>;
  readonly pools: readonly NapPool[];
  readonly mesh: StrictMtls;
  readonly projectDirectory: string;
}

/** Turns the file's databases and apps into a graph, installing each operator when something first needs it. */
export class Workloads {
  private readonly keeper: DataKeeper;
  private readonly databases = new Map<string, Postgres>();
  private readonly apps = new Map<string, ITerraformDependable>();
  private readonly sites: Site[] = [];
  private readonly operators: { cnpg?: CnpgOperator; barman?: BarmanPlugin; certManager?: CertManager } = {};

  constructor(
    private readonly stack: Construct,
    private readonly environment: Environment,
    private readonly ground: Dependencies,
  ) {
    this.keeper = new DataKeeper(stack, "data", { ...ground.gated, pools: ground.pools, protect: environment.protect });
    for (const [name, database] of sortedEntries(environment.databases)) this.addDatabase(name, database);
    for (const [name] of sortedEntries(environment.apps)) this.healthy(name);
    if (this.sites.length > 0) this.addIngress();
  }

  pool(name: string): NapPool {
    return this.ground.pools.find((pool) => pool.name === name) ?? this.unknown("pool", name);
  }

  /** Adds an app when it is first asked for, so that its dependencies always exist before it. */
  healthy(name: string): ITerraformDependable {
    return this.databases.get(name)?.healthy ?? this.apps.get(name) ?? this.addApp(name);
  }

  private unknown(kind: string, name: string): never {
    throw new UserError(`environment ${this.environment.name} has no ${kind} called ${name}`);
  }

  private operator(chart: OperatorChart): OperatorProps {
    return { ...this.ground.gated, chart: this.environment.charts[chart] };
  }

  private get certManager(): CertManager {
    return (this.operators.certManager ??= new CertManager(this.stack, "cert-manager", this.operator("cert-manager")));
  }

  private get barman(): BarmanPlugin {
    const props = { ...this.operator("plugin-barman-cloud"), certManager: this.certManager };
    return (this.operators.barman ??= new BarmanPlugin(this.stack, "barman", props));
  }

  private addDatabase(name: string, { backup, restore, timeout, pool, ...settings }: DatabaseSettings): void {
    const { stack, environment } = this;
    const database = new Postgres(stack, `database-${name}`, {
      ...settings,
      ...this.ground.gated,
      name,
      operator: (this.operators.cnpg ??= new CnpgOperator(stack, "cnpg", this.operator("cloudnative-pg"))),
      pool: this.pool(pool),
      keeper: this.keeper,
      clients: Object.keys(environment.apps).filter((app) => environment.apps[app]?.database === name),
      blobAccess: (backup ?? restore) && {
        plugin: this.barman,
        clientId: findIdentity(stack, environment, name).clientId,
      },
      backup: backup && { ...backup, containerUrl: backupContainerUrl(environment, name) },
      restore: restore && {
        ...restore,
        containerUrl: backupContainerUrl(restoreSource(environment, restore), restore.database),
      },
      protect: environment.protect,
      timeoutSeconds: timeout,
    });
    this.databases.set(name, database);
  }

  private addApp(name: string): ITerraformDependable {
    const app = this.environment.apps[name] ?? this.unknown("app or database", name);
    const { gated, mesh, projectDirectory } = this.ground;
    const { namespace, host, database } = app;
    const after = new Set([...app.dependsOn, ...(database ? [database] : [])].sort());
    const common = {
      cluster: gated.cluster,
      name,
      timeoutSeconds: app.timeout,
      dependsOn: [...gated.dependsOn, mesh.enforced, ...[...after].map((other) => this.healthy(other))],
    };

    let healthy: ITerraformDependable;
    let backend: { service: string; port?: number };
    if ("image" in app) {
      const made = new ImageApp(this.stack, `app-${name}`, {
        ...app,
        ...common,
        pool: this.pool(app.pool),
        database: database ? this.databases.get(database) : undefined,
        istioRevision: istioRevisionFor(this.environment, namespace),
      });
      healthy = made.healthy;
      backend = { service: name, port: made.port };
    } else {
      const chart = app.chart.startsWith(".") ? resolve(projectDirectory, app.chart) : app.chart;
      // A chart's values may put it on any pool, so it must come after them all, and go before them.
      const dependsOn = [...common.dependsOn, ...this.ground.pools.map((pool) => pool.ready)];
      healthy = new Chart(this.stack, `app-${name}`, { ...app, ...common, chart, dependsOn }).waitUntil();
      backend = { service: app.service ?? name, port: app.port ?? 80 };
    }
    const { service, port } = backend;
    if (host && port) this.sites.push({ service, port, name, namespace, host, dependsOn: [healthy] });
    this.apps.set(name, healthy);
    return healthy;
  }

  private addIngress(): void {
    const { stack, environment } = this;
    const { dns, tenantId } = environment;
    const externalDns =
      dns &&
      new ExternalDns(stack, "external-dns", {
        ...this.operator("external-dns"),
        zone: { ...dns, name: dns.zone },
        tenantId,
        clientId: findIdentity(stack, environment).clientId,
        ownerId: azureNames(environment).cluster,
      });
    new Ingress(stack, "ingress", {
      ...this.ground.gated,
      ...environment.ingress,
      sites: this.sites,
      certManager: this.certManager,
      externalDns,
      istioRevision: istioRevisionFor(environment, Ingress.namespace),
    });
  }
}
