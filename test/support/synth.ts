import { App, TerraformStack } from "cdktf";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadEnvironment } from "../../lib/config/load";
import { blocksOf, objectsOf } from "../../lib/inventory/stack-json";
import { synthesizeStacks } from "../../stacks/app";
import { project, scratch } from "./project";

export const guid = (digit) => `${digit}`.repeat(32).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");

const group = `/subscriptions/${guid(9)}/resourceGroups/rg-net/providers`;
const subnet = (name) => `${group}/Microsoft.Network/virtualNetworks/hub/subnets/${name}`;
export const OWN_VNET = {
  identityId: `${group}/Microsoft.ManagedIdentity/userAssignedIdentities/aks`,
  nodeSubnetId: subnet("nodes"),
  systemSubnetId: subnet("system"),
  apiServerSubnetId: subnet("api"),
};

/** An environment that uses every construct. */
export const EVERYTHING = {
  access: {
    clusterAdmins: [{ id: guid(1), type: "Group" }],
    writers: [{ id: guid(2), type: "User" }],
    readers: [{ id: guid(3), type: "ServicePrincipal" }],
    grafanaAdmins: [{ id: guid(1), type: "Group" }],
  },
  tags: { costCentre: "4711" },
  cluster: { maintenance: { day: "Sunday", start: "02:00", hours: 4 }, authorizedIpRanges: ["203.0.113.0/24"] },
  grafana: true,
  dns: { zone: "example.com", resourceGroup: "rg-dns", subscriptionId: guid(9) },
  safeguards: { excludedNamespaces: ["legacy"] },
  pools: { platform: {}, batch: { families: ["E"], spot: true, limits: { cpu: "64" }, labels: { tier: "batch" } } },
  databases: {
    main: { namespace: "shop", backup: { schedule: "0 7 * * *" }, parameters: { max_connections: "200" } },
    copy: { namespace: "reports", instances: 1, restore: { database: "main", time: "2026-12-01T00:00:00Z" } },
  },
  apps: {
    api: { namespace: "shop", image: "example.com/api:1.0", database: "main", host: "api.example.com" },
    worker: { namespace: "shop", image: "example.com/worker:1.0", pool: "batch", dependsOn: ["api"] },
    search: { namespace: "shop", chart: "search", repository: "https://charts.example.com", version: "2.1.0" },
  },
};

function read(outDirectory, name) {
  const file = join(outDirectory, "stacks", name, "cdk.tf.json");
  const json = JSON.parse(readFileSync(file, "utf8"), (key, value) => (key === "//" ? undefined : value));
  const blocks = blocksOf(json);
  const block = (address) => blocks.find((each) => each.address === address)?.body;
  const objects = blocks.flatMap(objectsOf);
  /** Everything that Terraform applies before an address, through `depends_on`. */
  const upstream = (address) => {
    const found = new Set(block(address).depends_on);
    for (const each of found) for (const further of block(each).depends_on ?? []) found.add(further);
    return [...found];
  };
  return {
    file,
    json,
    block,
    objects,
    upstream,
    addresses: blocks.filter(({ mode }) => mode === "resource").map(({ address }) => address),
    ofType: (type) => Object.values(json.resource?.[type] ?? {}),
    object: (kind, name) => objects.find((each) => each.kind === kind && (!name || each.metadata.name === name)),
    values: (release) => JSON.parse(block(`helm_release.${release}`).values[0]),
    task: (wait) => JSON.parse(block(`terraform_data.${wait}`).provisioner[0]["local-exec"].environment.DRYDOCK_TASK),
    template: (name) => JSON.parse(block(`azurerm_resource_group_template_deployment.${name}`).template_content),
  };
}

/** The three stacks of the minimal environment with these keys on top. */
export function synth(settings = {}, customize = undefined, projectDirectory = project({ dev: settings })) {
  const outDirectory = join(projectDirectory, "cdktf.out");
  synthesizeStacks([loadEnvironment("dev", projectDirectory)], { projectDirectory, outDirectory }, customize);
  const [infra, access, software] = ["infra", "infra-access", "software"].map((l) => read(outDirectory, `dev-${l}`));
  return { infra, access, software };
}

/** Someone else's stack, filled by `build`. */
export function synthOwn(build) {
  const app = new App({ outdir: scratch() });
  build(new TerraformStack(app, "own"));
  app.synth();
  return read(app.outdir, "own");
}
