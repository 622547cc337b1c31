import { unique, valueAt } from "../records";
import type { Model } from "./model";
import { usesMetrics } from "./monitoring";
import { clusterGroup } from "./names";
import { GATEWAY_NAMESPACE } from "./operators";

export const SAFEGUARDS_TYPE = "Microsoft.ContainerService/deploymentSafeguards";
export const SAFEGUARDS_API = "2025-07-01";

/** A cluster and its Deployment Safeguards, each as ARM answers a GET. */
export interface LiveCluster {
  readonly cluster: unknown;
  /** Left out where the caller could not read them. What is needed of them is then not judged. */
  readonly safeguards?: unknown;
}

/** A test of one field, as data, so that a template can make it too. Text is compared without regard to case. */
export type Test = { readonly of: keyof LiveCluster; readonly field: string } & (
  | { readonly is: string }
  | { readonly isNot: string }
  | { readonly holds: readonly string[] }
  | { readonly leastMinor: number }
);

/** Something that the file needs of a cluster that somebody else made. */
export interface Need {
  readonly id: string;
  readonly test: Test;
  /** It is judged only where this holds. Elsewhere, the fix of another need settles it. */
  readonly given?: Test;
  /** Follows the cluster's name. It is given what the tested field holds. */
  readonly lack: (seen: string) => string;
  /** It is given the same; for a list, with what that lacks added. */
  readonly fix: (seen: string) => string;
}

export interface Lack {
  readonly id: string;
  /** A sentence about the cluster, with what in the file needs it. */
  readonly message: string;
  readonly fix: string;
}

const property = (field: string): Pick<Test, "of" | "field"> => ({ of: "cluster", field: `properties.${field}` });

const HAS_MESH: Test = { ...property("serviceMeshProfile.mode"), is: "Istio" };

/** The namespaces that use the Istio add-on. The gateway is one of its proxies. */
export function meshUsers({ namespaces, routed }: Model): string[] {
  return [...namespaces.meshed, ...(routed.length > 0 ? [GATEWAY_NAMESPACE] : [])].sort();
}

/** Asks the owner to run `az aks VERB` on the cluster. */
type Ask = (verb: string, flags: string) => string;

function meshNeeds(model: Model, ask: Ask): Need[] {
  if (meshUsers(model).length === 0) return [];
  const { cluster } = model.environment;
  const meshed = model.namespaces.meshed.toSorted();
  const hosts = model.routed.map(({ name }) => `apps.${name}.host`).sort();
  const users = [...meshed.map((name) => `the namespace ${name}`), ...hosts].join(", ");
  const without = meshed.map((name) => `namespaces.${name}.mesh: false`).join(", ");
  const otherwise = hosts.length > 0 ? "" : `; or do without the mesh, with ${without}`;
  const revisions = cluster.istioRevisions;
  const needs: (Need | false)[] = [
    {
      id: "app-routing",
      test: {
        ...property("ingressProfile.webAppRouting.gatewayAPIImplementations.appRoutingIstio.mode"),
        isNot: "Enabled",
      },
      lack: () => "runs app routing's Istio, beside which the Istio add-on cannot run",
      fix: () => `${ask("update", "--disable-app-routing-istio")}, which stops the gateways that use it${otherwise}`,
    },
    {
      id: "mesh",
      test: HAS_MESH,
      lack: () => `has no Istio add-on, which is needed by ${users}`,
      fix: () => ask("mesh enable", `--revision ${revisions[0]} --proxy-redirection-mechanism CNIChaining`) + otherwise,
    },
    {
      id: "revision",
      given: HAS_MESH,
      test: { ...property("serviceMeshProfile.istio.revisions"), holds: revisions },
      lack: (seen) => `runs Istio ${seen}, and cluster.istioRevisions has ${revisions.join(" ")}`,
      fix: () =>
        `write what it runs in cluster.istioRevisions; or, to move it on, ${ask("mesh upgrade start", `--revision ${revisions.toSorted().at(-1)}`)}`,
    },
    meshed.length > 0 && {
      id: "istio-cni",
      given: HAS_MESH,
      test: { ...property("serviceMeshProfile.istio.components.proxyRedirectionMechanism"), is: "CNIChaining" },
      lack: () => "runs Istio without its CNI plugin, so Pod Security would deny every pod that has a sidecar",
      fix: () => ask("mesh proxy-redirection-mechanism", "--mechanism CNIChaining") + otherwise,
    },
    hosts.length > 0 && {
      id: "gateway-api",
      test: { ...property("ingressProfile.gatewayAPI.installation"), is: "Standard" },
      lack: () => `has no Gateway API, which is needed by ${hosts.join(", ")}`,
      fix: () => ask("update", "--enable-gateway-api"),
    },
  ];
  return needs.filter((need) => need !== false);
}

/** What the file needs of `cluster.existing`, in the order in which to add it. Nothing, for a cluster that infra makes. */
export function needsOf(model: Model): Need[] {
  const { environment, identities, names } = model;
  const { cluster, location, alerts, safeguards, subscriptionId } = environment;
  if (!cluster.existing) return [];
  // A group's name may hold brackets, which a shell would read.
  const group = clusterGroup(environment).replace(/^.*[()].*$/, '"$&"');
  const where = `--subscription ${subscriptionId} --resource-group ${group} --name ${names.cluster}`;
  const ask: Ask = (verb, flags) => `have its owner run \`az aks ${verb} ${where} ${flags}\``;
  const excluded = safeguards.excludedNamespaces.toSorted();
  const needs: (Need | false)[] = [
    {
      id: "sku",
      test: { of: "cluster", field: "sku.name", is: "Automatic" },
      lack: (seen) => `has the SKU ${seen}, and drydock runs only on Automatic`,
      fix: () => "name one that `az aks create --sku automatic` made; or remove cluster.existing, and infra makes one",
    },
    {
      id: "location",
      test: { of: "cluster", field: "location", is: location },
      lack: (seen) => `is in ${seen}, and the file's location is ${location}`,
      fix: (seen) => `write location: ${seen}`,
    },
    {
      id: "version",
      test: { ...property("currentKubernetesVersion"), leastMinor: Number(cluster.kubernetesVersion.split(".")[1]) },
      lack: (seen) => `runs Kubernetes ${seen}, and cluster.kubernetesVersion asks for ${cluster.kubernetesVersion}`,
      fix: () => `${ask("upgrade", `--kubernetes-version ${cluster.kubernetesVersion}`)}; or lower that key`,
    },
    ...meshNeeds(model, ask),
    identities.length > 0 && {
      id: "workload-identity",
      test: { ...property("securityProfile.workloadIdentity.enabled"), is: "true" },
      lack: () => "has no workload identity, by which backups, secrets, DNS and apps sign in to Azure",
      fix: () => ask("update", "--enable-oidc-issuer --enable-workload-identity"),
    },
    usesMetrics(environment) && {
      id: "metrics",
      test: { ...property("azureMonitorProfile.metrics.enabled"), is: "true" },
      lack: () => `has no managed Prometheus, which is needed by ${alerts ? "alerts" : "grafana"}`,
      fix: () => ask("update", "--enable-azure-monitor-metrics"),
    },
    excluded.length > 0 && {
      id: "exclusions",
      given: { of: "cluster", field: "sku.name", is: "Automatic" },
      test: { of: "safeguards", field: "properties.excludedNamespaces", holds: excluded },
      lack: (seen) =>
        `excludes [${seen}] from Safeguards, and safeguards.excludedNamespaces has [${excluded.join(" ")}]`,
      // The flag replaces the list, so the owner's own must be given again.
      fix: (seen) => `${ask("safeguards update", `--excluded-ns ${seen}`)}; or take what it lacks out of the file`,
    },
  ];
  return needs.filter((need) => need !== false);
}

function valueIn(live: LiveCluster, { of, field }: Test): unknown {
  return valueAt(live[of], field);
}

const listOf = (value: unknown): string[] => [value ?? []].flat().map(String);

function passes(live: LiveCluster, test: Test): boolean {
  const seen = listOf(valueIn(live, test));
  const text = seen.join().toLowerCase();
  if ("holds" in test) return test.holds.every((each) => seen.includes(each));
  if ("leastMinor" in test) return Number(text.split(".")[1]) >= test.leastMinor;
  return "is" in test ? text === test.is.toLowerCase() : text !== test.isNot.toLowerCase();
}

/** The needs that a cluster does not meet. */
export function lacksOf(model: Model, live: LiveCluster): Lack[] {
  return needsOf(model)
    .filter(({ test, given }) => live[test.of] !== undefined && (!given || passes(live, given)) && !passes(live, test))
    .map(({ id, test, lack, fix }) => {
      const seen = listOf(valueIn(live, test));
      const whole = unique([...seen, ...("holds" in test ? test.holds : [])]);
      return { id, message: `${model.names.cluster} ${lack(seen.join(" "))}`, fix: fix(whole.join(" ")) };
    });
}
