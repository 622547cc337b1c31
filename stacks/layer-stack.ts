import { App, AzurermBackend, LocalBackend, type TerraformElement, TerraformStack } from "cdktf";
import type { Construct, Node } from "constructs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { AzureProvider } from "../constructs/azure/provider";
import { CHART_MIRROR } from "../constructs/kubernetes/chart";
import type { Environment } from "../lib/model/environment";
import { type Layer, stackName } from "../lib/model/layers";
import { stateBlob } from "../lib/model/names";
import { homeDirectory, localStateFile, remoteStateOf } from "../lib/workspace";
import { checkStack } from "./checks";

/** Context key: the folder that holds `environments/`. Without it, the current one. */
export const PROJECT_DIRECTORY = "aks-drydock:projectDirectory";

function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** What the three layers share: a name, a state of their own, the Azure provider, tags, and the checks at synth. */
export abstract class LayerStack extends TerraformStack {
  /** The convention's tags and the user's. */
  readonly tags: Readonly<Record<string, string>>;
  protected readonly projectDirectory: string;

  protected constructor(
    scope: Construct,
    environment: Environment,
    private readonly layer: Layer,
    register?: readonly string[],
  ) {
    super(scope, stackName(environment.name, layer));
    const { project, name, owner, subscriptionId, tenantId } = environment;
    if (process.env.DRYDOCK_CHART_MIRROR) this.node.setContext(CHART_MIRROR, process.env.DRYDOCK_CHART_MIRROR);
    this.projectDirectory = this.node.tryGetContext(PROJECT_DIRECTORY) ?? process.cwd();
    this.tags = { ...environment.tags, project, environment: name, owner, layer };

    const remote = remoteStateOf(environment);
    if (remote) {
      const { container, key } = stateBlob(environment, layer);
      new AzurermBackend(this, {
        subscriptionId: remote.subscriptionId,
        tenantId,
        resourceGroupName: remote.resourceGroup,
        storageAccountName: remote.storageAccount,
        containerName: container,
        key,
        useAzureadAuth: true,
      });
    } else new LocalBackend(this, { path: this.localStatePath() });
    new AzureProvider(this, "azurerm", { subscriptionId, tenantId, register });
  }

  /** Relative, so that the output is the same on every machine. Output outside the project reads as if in cdktf.out. */
  private localStatePath(): string {
    const project = this.projectDirectory;
    const out = resolve(App.of(this).outdir);
    const inside = contains(project, out) || contains(homeDirectory(project), out);
    const folder = join(inside ? out : join(project, "cdktf.out"), "stacks", this.node.id);
    return relative(folder, localStateFile(project, this.node.id)).replaceAll(sep, "/");
  }

  /** Addresses without hashes, since people read them in every plan. `checkStack` refuses a collision. */
  protected override allocateLogicalId(element: TerraformElement | Node): string {
    const { scopes } = "node" in element ? element.node : element;
    const ids = scopes.slice(scopes.indexOf(this) + 1).map((scope) => scope.node.id);
    const name = ids.filter((id, index) => id !== "Default" || index === 0).join("_");
    return name.replace(/[^\w-]/g, "-").replace(/^(?=[\d-])/, "_");
  }

  /** Checked here, not in a validation, so that `Testing.synth` and `skipValidation` cannot skip it. */
  override toTerraform(): object {
    const output = super.toTerraform();
    checkStack(this, this.layer, output);
    return output;
  }
}
