import { Chart, Manifests, Namespaces } from "../../index";
import { EVERYTHING, synth } from "../support/synth";

const CLAIM = "terraform_data.namespaces_tenancy_claim";
const MARK = { "drydock/environment": "demo/dev" };
const cluster = { existing: { name: "Shared_AKS", resourceGroup: "Platform_Team" } };
const api = { namespace: "shop", image: "example.com/api:1.0" };
const claimed = (software) =>
  software
    .task("namespaces_tenancy_claim")
    .objects.split(" ")
    .map((title) => title.split(",").slice(1).join(" "));

describe("with every construct", () => {
  const { software } = synth({ ...EVERYTHING, cluster });
  const writers = software.addresses.filter((address) => /^(helm|kubernetes)_/.test(address));

  test("the claim comes before all that writes, and names each namespace and cluster-wide object", () => {
    expect(writers.filter((address) => !software.upstream(address).includes(CLAIM))).toEqual([]);
    expect(claimed(software)).toEqual(
      expect.arrayContaining([
        ...["shop", "reports", "ingress", "cert-manager", "drydock-system", "drydock-secrets"].map(
          (name) => `Namespace ${name}`,
        ),
        ...["NodePool batch", "AKSNodeClass batch", "ClusterIssuer acme", "StorageClass drydock-retain"],
        ...["clusters.postgresql.cnpg.io", "certificates.cert-manager.io"].map(
          (name) => `CustomResourceDefinition ${name}`,
        ),
      ]),
    );
    expect(software.task("namespaces_tenancy_claim").requires.fix).toContain("--enable-gateway-api");
  });

  test("nothing goes to default, or to a namespace that only the owner has excluded", () => {
    expect(claimed(software)).not.toContain("Namespace default");
    expect(JSON.stringify(software.json.resource)).not.toContain("legacy");
  });

  test("each namespace and the storage class carry the mark", () => {
    const marked = [
      ...software.objects.filter(({ kind }) => kind === "Namespace"),
      ...software.ofType("kubernetes_storage_class_v1"),
    ];
    for (const { metadata } of marked) expect(metadata.annotations).toMatchObject(MARK);
  });

  test("the step that spares other people's objects is destroyed before every release", () => {
    const releases = writers.filter((address) => address.startsWith("helm_release."));
    expect(software.block("terraform_data.namespaces_tenancy_spare-others").depends_on).toEqual(releases.sort());
  });

  test("ExternalDNS has an owner id of our own, and reads only our routes", () => {
    expect(software.values("external-dns")).toMatchObject({
      txtOwnerId: "aks-demo-dev",
      labelFilter: "drydock/dns,!drydock/apex",
    });
    expect(software.object("HTTPRoute", "api").metadata.labels).toEqual({ "drydock/dns": "true" });
  });
});

test("the project's own constructs are claimed and marked too", () => {
  const { software } = synth({ cluster }, ({ software: stack }) => {
    const gated = { cluster: stack.cluster, dependsOn: [stack.gate.passed] };
    new Namespaces(stack, "more", { cluster: stack.cluster, namespaces: { tools: {} } });
    new Chart(stack, "chart", {
      ...gated,
      name: "c",
      namespace: "charts",
      chart: "oci://example.com/c",
      version: "1.0.0",
    });
    const objects = [
      { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a", namespace: "billing" } },
      { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: { name: "high" } },
    ];
    new Manifests(stack, "objects", { ...gated, name: "objects", objects });
  });
  expect(claimed(software)).toEqual(
    expect.arrayContaining(["Namespace tools", "Namespace charts", "Namespace billing", "PriorityClass high"]),
  );
  expect(software.object("Namespace", "tools").metadata.annotations).toMatchObject(MARK);
  expect(software.upstream("helm_release.more")).toContain(CLAIM);
});

test("outside the mesh nothing needs Istio, and with no database the gate waits for no exemption", () => {
  const settings = { cluster, namespaces: { shop: { mesh: false } }, apps: { api } };
  const { software } = synth(settings);
  expect(JSON.stringify([software.objects, software.json.data])).not.toMatch(
    /security\.istio|istio\.io\/rev|service_mesh/,
  );
  expect(software.task("gate").subject.container).toHaveProperty("livenessProbe");
  expect(
    synth({ ...settings, databases: { main: { namespace: "shop" } } }).software.task("gate").subject,
  ).toBeUndefined();
});

test("an excluded namespace that the file uses is ours to make, and the gate confirms its exclusion", () => {
  const { software } = synth({ cluster, apps: { api }, safeguards: { excludedNamespaces: ["legacy", "shop"] } });
  expect(software.task("gate")).toMatchObject({ namespaces: ["drydock-system"], excludedNamespaces: ["shop"] });
});
