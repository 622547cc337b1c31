import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { mkdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { Chart } from "../../constructs/kubernetes/chart";
import { NapPool } from "../../constructs/kubernetes/nap-pool";
import { PolicyGate } from "../../constructs/kubernetes/policy-gate";
import { project, scratch, write } from "../support/project";
import { EVERYTHING, synth, synthOwn } from "../support/synth";

const { software } = synth(EVERYTHING);
const cluster = { kubeconfig: "kubeconfig" };
const own = (build) => synthOwn((stack) => build(stack, new HelmProvider(stack, "helm")));

/** The cluster that a step's provisioner is given. */
function targetOf(stack, { input, provisioner }) {
  const [, place, name] = /^\$\{jsonencode\((\w+)\.(.+)\)\}$/.exec(
    provisioner[0]["local-exec"].environment.DRYDOCK_CLUSTER,
  );
  return place === "self" ? input : stack.json.locals[name];
}

test("of all the waits, that for access alone puts the cluster in the state", () => {
  const waits = software.ofType("terraform_data").filter((each) => each.triggers_replace?.task);
  const [recording, rest] = [waits.filter(({ input }) => input), waits.filter(({ input }) => !input)];
  expect(recording).toEqual([software.block("terraform_data.namespaces_access")]);
  // Earlier releases gave each an input, and to take it away would be a change.
  expect(new Set(rest.map(({ lifecycle }) => lifecycle.ignore_changes.join()))).toEqual(new Set(["input"]));
});

test("waits in two clusters each reach their own", () => {
  const stack = own((scope) => {
    for (const context of ["east", "west"])
      new PolicyGate(scope, context, { cluster: { ...cluster, context }, namespaces: ["a"] });
  });
  expect(["east", "west"].map((name) => targetOf(stack, stack.block(`terraform_data.${name}`)).context)).toEqual([
    "east",
    "west",
  ]);
});

test("both providers and every wait sign in through kubelogin, in the file's mode", () => {
  const stack = synth({ login: "workloadidentity" }).software;
  const { helm, kubernetes } = stack.json.provider;
  const exec = { command: "kubelogin", args: expect.arrayContaining(["get-token", "--login", "workloadidentity"]) };
  const waits = stack.ofType("terraform_data").map((wait) => targetOf(stack, wait).exec);
  for (const each of [helm[0].kubernetes.exec, kubernetes[0].exec[0], ...waits]) expect(each).toMatchObject(exec);
});

describe("PolicyGate", () => {
  const triggers = (settings) =>
    synth({ ...EVERYTHING, ...settings }).software.block("terraform_data.gate").triggers_replace;

  test("asks about each namespace with workloads, and confirms the exclusions", () => {
    expect(software.task("gate")).toMatchObject({
      namespaces: ["cert-manager", "cnpg-system", "external-dns", "ingress", "reports", "shop"],
      excludedNamespaces: ["legacy"],
      timeoutSeconds: 1200,
    });
  });

  test("runs again for a new cluster, namespace or Safeguards setting, and not for a timeout", () => {
    const before = triggers({});
    expect(software.json.data.azurerm_kubernetes_cluster.cluster).toBeDefined();
    expect(before.cluster).toBe("${data.azurerm_kubernetes_cluster.cluster.oidc_issuer_url}");
    expect(triggers({ gate: { timeout: "5m", settle: "1s" }, login: "azd" })).toEqual(before);
    expect(triggers({ apps: { other: { namespace: "other", image: "example.com/a:1" } } })).not.toEqual(before);
    expect(triggers({ safeguards: {} })).not.toEqual(before);
    expect(triggers({ safeguards: { ...EVERYTHING.safeguards, probeExemption: false } })).not.toEqual(before);
  });

  test("gates another workload, by other rules, through a kubeconfig", () => {
    const settings = { namespaces: ["ml"], subject: { image: "example.com/train:2" }, rules: { control: "no-latest" } };
    const stack = own((scope) => new PolicyGate(scope, "gate", { cluster, ...settings }));
    expect(stack.task("gate")).toMatchObject(settings);
    expect(targetOf(stack, stack.block("terraform_data.gate"))).toEqual({ kubeconfig: resolve("kubeconfig") });
    expect(() => own((scope) => new PolicyGate(scope, "gate", { cluster, namespaces: [] }))).toThrow(
      /namespaces is empty/,
    );
  });
});

describe("the mesh", () => {
  const revisions = ({ objects }) =>
    Object.fromEntries(
      objects
        .filter(({ kind, metadata }) => kind === "Namespace" && metadata.labels)
        .map(({ metadata }) => [metadata.name, metadata.labels["istio.io/rev"]]),
    );

  test("is STRICT in each workload namespace, and leaves operators out", () => {
    expect(revisions(software)).toEqual({ reports: "asm-1-31", shop: "asm-1-31" });
    expect(software.objects.filter(({ kind }) => kind === "PeerAuthentication")).toMatchObject(
      ["reports", "shop"].map((namespace) => ({ metadata: { namespace }, spec: { mtls: { mode: "STRICT" } } })),
    );
  });

  test("a canary moves its namespaces to the second revision, which the cluster must run, and restarts their apps", () => {
    const canary = synth({
      ...EVERYTHING,
      cluster: { istioRevisions: ["asm-1-30", "asm-1-31"], canaryNamespaces: ["shop"] },
    });
    expect(revisions(canary.software)).toEqual({ reports: "asm-1-30", shop: "asm-1-31" });
    expect(Object.values(canary.software.object("Deployment").spec.template.metadata.annotations)).toEqual([
      "asm-1-31",
    ]);
    const conditions = JSON.stringify(canary.software.block("data.azurerm_kubernetes_cluster.cluster").lifecycle);
    expect(conditions).toMatch(/contains.*asm-1-30.*contains.*asm-1-31/);
  });
});

describe("NapPool", () => {
  const requirements = (name) =>
    Object.fromEntries(software.object("NodePool", name).spec.template.spec.requirements.map((r) => [r.key, r.values]));

  test("has the design's defaults, and takes families, spot, limits and labels", () => {
    expect(requirements("platform")).toMatchObject({
      "karpenter.azure.com/sku-family": ["D"],
      "karpenter.azure.com/sku-cpu": ["4", "8"],
      "karpenter.sh/capacity-type": ["on-demand"],
    });
    expect(requirements("batch")).toMatchObject({
      "karpenter.azure.com/sku-family": ["E"],
      "karpenter.sh/capacity-type": ["spot"],
    });
    expect(software.object("NodePool", "batch").spec).toMatchObject({
      limits: { cpu: "64" },
      template: {
        metadata: { labels: { tier: "batch", workload: "batch" } },
        spec: { taints: [{ key: "workload", value: "batch", effect: "NoSchedule" }] },
      },
    });
    expect(software.object("AKSNodeClass").spec).toEqual({ imageFamily: "AzureLinux" });
  });

  test("stands between its node class and its workloads, so teardown takes them in reverse", () => {
    expect(software.upstream("helm_release.pool-batch")).toContain("helm_release.pool-batch_class");
    expect(software.upstream("helm_release.app-worker")).toContain("helm_release.pool-batch");
    expect(software.upstream("helm_release.app-search")).toContain("helm_release.pool-batch");
  });

  test.each([{ name: "Bad_Name" }, { name: "p", labels: { agentpool: "p" } }])("refuses %j", (props) => {
    expect(() => own((scope) => new NapPool(scope, "p", { cluster, ...props }))).toThrow(
      /Bad_Name|reserves.*agentpool/,
    );
  });

  test("refuses an empty list of sizes", () => {
    expect(() => own((scope) => new NapPool(scope, "p", { cluster, name: "p", vcpus: [] }))).toThrow(
      /vcpus needs at least one/,
    );
  });
});

describe("apps", () => {
  const pod = (name, stack = software) => stack.object("Deployment", name).spec.template.spec;

  test("an image becomes four objects, with probes, requests, spread and placement", () => {
    const kinds = software.values("app-worker").objects.map(({ kind }) => kind);
    expect(kinds).toEqual(["ServiceAccount", "Deployment", "Service", "PodDisruptionBudget"]);
    const probe = { tcpSocket: { port: 8080 } };
    expect(pod("worker")).toMatchObject({
      nodeSelector: { workload: "batch" },
      tolerations: [{ key: "workload", value: "batch" }],
      topologySpreadConstraints: [{ topologyKey: "topology.kubernetes.io/zone", minDomains: 2 }],
      containers: [
        { livenessProbe: probe, readinessProbe: probe, resources: { requests: { cpu: "100m", memory: "128Mi" } } },
      ],
    });
  });

  test("a worker with no port has no Service, and is probed by its command or not at all", () => {
    const worker = { namespace: "shop", image: "example.com/a:1", port: "none" };
    const stack = synth({ apps: { bare: worker, probed: { ...worker, healthCommand: ["ok"] } } }).software;
    expect(stack.object("Service")).toBeUndefined();
    expect(Object.keys(pod("bare", stack).containers[0]).filter((key) => /probe|port/i.test(key))).toEqual([]);
    expect(pod("probed", stack).containers[0].livenessProbe.exec).toEqual({ command: ["ok"] });
  });

  test("Services set no variables, and every probe has the same time to answer", () => {
    const { enableServiceLinks, containers } = pod("api");
    const { startupProbe, readinessProbe, livenessProbe } = containers[0];
    expect(enableServiceLinks).toBe(false);
    expect([startupProbe, readinessProbe, livenessProbe].map(({ timeoutSeconds }) => timeoutSeconds)).toEqual([
      3, 3, 3,
    ]);
  });

  test("text arrives as typed wherever the kubelet expands it", () => {
    const texts = ["$(HOME)", "$$(HOME)", "kill -0 $$", "$$$", "a$b $", "$($(HOME))", "${HOME}"];
    const env = Object.fromEntries(texts.map((text, index) => [`V${index}`, text]));
    const api = { namespace: "shop", image: "example.com/a:1", command: texts, args: texts, healthCommand: texts, env };
    const [container] = pod("api", synth({ apps: { api } }).software).containers;
    const expand = (text) => text.replace(/\$\$|\$\(HOME\)/g, (found) => (found === "$$" ? "$" : "/root"));
    const probes = ["startup", "readiness", "liveness"].map((kind) => container[`${kind}Probe`].exec.command);
    for (const sent of [container.command, container.args, container.env.map(({ value }) => value), ...probes]) {
      expect(sent.map(expand)).toEqual(texts);
    }
  });

  test("credentials and secrets are references, never values", () => {
    expect(pod("api").containers[0].env).toContainEqual({
      name: "DATABASE_URL",
      valueFrom: { secretKeyRef: { name: "main-app", key: "uri" } },
    });
    const env = { TOKEN: { secret: "api", key: "token" } };
    const stack = synth({ apps: { api: { namespace: "shop", image: "example.com/a:1", env } } }).software;
    expect(pod("api", stack).containers[0].env).toEqual([
      { name: "TOKEN", valueFrom: { secretKeyRef: { name: "api", key: "token" } } },
    ]);
  });

  test("an app waits for its dependencies' health, asks again just before it starts, and waits for nothing else", () => {
    expect(software.upstream("helm_release.app-worker")).toEqual(
      expect.arrayContaining([
        "terraform_data.app-api_healthy",
        "terraform_data.database-main_healthy",
        "helm_release.mesh",
      ]),
    );
    expect(software.task("app-worker_preflight").tasks).toMatchObject([{ kind: "release", name: "api" }]);
    expect(software.upstream("helm_release.app-search").filter((address) => /\.(app|database)-/.test(address))).toEqual(
      [],
    );
  });

  test("Helm never waits for a workload, and takes over after a failed install", () => {
    for (const release of software.ofType("helm_release").filter(({ name }) => !name.startsWith("node-class"))) {
      expect(release).toMatchObject({ wait: false, upgrade_install: true });
      expect(release).not.toHaveProperty("atomic");
    }
  });

  test("a chart comes from a repository, a registry or a folder, where an edit alone is a change", () => {
    const apps = {
      registry: { namespace: "shop", chart: "oci://example.com/charts/web", version: "1.0.0" },
      folder: { namespace: "shop", chart: "./charts/own" },
    };
    const folder = project({ dev: { apps } });
    const release = (name, template) => {
      write(folder, "charts/own/Chart.yaml", "apiVersion: v2\nname: own\nversion: 0.3.0\n");
      write(folder, "charts/own/templates/a.yaml", template);
      return synth({}, undefined, folder).software.block(`helm_release.app-${name}`);
    };
    expect(software.block("helm_release.app-search")).toMatchObject({
      repository: "https://charts.example.com",
      version: "2.1.0",
    });
    expect(release("registry", "")).toMatchObject({ repository: "oci://example.com/charts", chart: "web" });
    expect(release("folder", "# one").version).toBe("0.3.0");
    expect(release("folder", "# one").chart).not.toBe(release("folder", "# two").chart);
    const unpinned = { cluster, name: "a", namespace: "a", chart: "a", repository: "https://charts.example.com" };
    expect(() => own((scope) => new Chart(scope, "a", unpinned))).toThrow(/needs a version/);
  });
});

describe("a local chart", () => {
  const FILES = { "Chart.yaml": "version: 1.0.0\n", "files/a": "one", "files/b": "two" };
  const planned = (files, prepare = () => {}) => {
    const chart = scratch();
    for (const [name, text] of Object.entries(files)) if (text !== undefined) write(chart, name, text);
    prepare(chart);
    const stack = own((scope) => {
      const first = new Chart(scope, "first", { cluster, name: "a", namespace: "a", chart: "oci://a/a", version: "1" });
      new Chart(scope, "it", { cluster, name: "it", namespace: "a", chart, dependsOn: [first.waitUntil()] });
    });
    const preflight = stack.addresses.find((address) => address.includes("it_preflight"));
    return [
      stack.ofType("helm_release").find(({ name }) => name === "it").chart,
      stack.block(preflight).triggers_replace.trigger,
    ];
  };
  const before = planned(FILES);

  test.each([
    ["a renamed file", { "files/b": undefined, "files/c": "two" }],
    ["a file in another folder", { "files/b": undefined, "more/b": "two" }],
    ["text moved to the next file", { "files/a": "on", "files/b": "etwo" }],
    ["an empty file", { "files/c": "" }],
  ])("is upgraded, after asking its dependencies again, for %s", (_name, change) => {
    const [chart, preflight] = planned({ ...FILES, ...change });
    expect(chart).not.toBe(before[0]);
    expect(preflight).not.toBe(before[1]);
  });

  test("is the same in any place, through a link, and beside an empty folder, which git would not keep", () => {
    const elsewhere = scratch();
    write(elsewhere, "b", "two");
    const prepare = (chart) => {
      symlinkSync(join(elsewhere, "b"), join(chart, "files", "b"));
      mkdirSync(join(chart, "charts"));
    };
    expect(planned({ ...FILES, "files/b": undefined }, prepare)).toEqual(before);
  });
});

test("the load balancer probes the gateway's own health, for both ports", () => {
  const { infrastructure, listeners } = software.object("Gateway").spec;
  const probe = (port, setting) =>
    infrastructure.annotations[`service.beta.kubernetes.io/port_${port}_health-probe_${setting}`];
  expect(listeners.map(({ port }) => ["protocol", "port", "request-path"].map((each) => probe(port, each)))).toEqual(
    Array(2).fill(["http", "15021", "/healthz/ready"]),
  );
});

test("a route waits for its Service and port, and looks again whenever its app is upgraded", () => {
  const address = "terraform_data.ingress_route-api_backend";
  expect(software.task("ingress_route-api_backend")).toMatchObject({ namespace: "shop", name: "api", port: 8080 });
  expect(software.upstream("helm_release.ingress_route-api")).toContain(address);
  expect(software.block(address).triggers_replace.trigger).toBe("${terraform_data.app-api_healthy.id}");
});

describe("a host at the zone's apex", () => {
  const site = (host) => ({ namespace: "shop", image: "example.com/a:1", host });
  const withValues = (values) =>
    synth({
      dns: EVERYTHING.dns,
      apps: { api: site("api.example.com"), root: site("example.com") },
      charts: { "external-dns": { values } },
    }).software;
  const stack = withValues({ txtOwnerId: "mine", logLevel: "debug" });
  const [others, apex] = ["external-dns", "external-dns_apex"].map(stack.values);

  test("is marked inside the zone, by an instance that reads only its route and has an owner of its own", () => {
    expect(apex.txtPrefix).toMatch(/%\{record_type\}.*\.$/);
    expect(stack.block("helm_release.external-dns_apex").values[0]).not.toContain("%{");
    expect(apex).toMatchObject({
      logLevel: "debug",
      serviceAccount: { create: false, name: others.serviceAccount.name },
    });
    expect(apex.txtOwnerId).not.toBe(others.txtOwnerId);
    expect(others.labelFilter).toBe(`!${apex.labelFilter}`);
    expect(stack.object("HTTPRoute", "root").metadata.labels).toEqual({ [apex.labelFilter]: "true" });
    expect(stack.block("helm_release.external-dns_apex").name).toBe(stack.task("external-dns_apex_healthy").name);
    expect(stack.upstream("helm_release.ingress_route-root")).toContain("terraform_data.external-dns_apex_healthy");
  });

  test("leaves the other hosts' records with the marks that they have", () => {
    expect(others).not.toHaveProperty("txtPrefix");
    expect(stack.object("HTTPRoute", "api").metadata.labels).toBeUndefined();
  });

  test.each([{ txtPrefix: "%{record_type}." }, { extraArgs: ["--txt-suffix=-x"] }, { labelFilter: "public" }])(
    "is left to the one instance that was given %j",
    (values) => {
      expect(withValues(values).addresses.filter((address) => address.includes("apex"))).toEqual([]);
    },
  );
});

test("a host gets a listener, a certificate and a route that agree, after the app is healthy", () => {
  const [http, https] = software.object("Gateway").spec.listeners;
  expect([http.port, https.port, https.hostname]).toEqual([80, 443, "api.example.com"]);
  expect(software.object("Certificate").spec).toMatchObject({
    secretName: https.tls.certificateRefs[0].name,
    dnsNames: ["api.example.com"],
    issuerRef: { name: software.object("ClusterIssuer").metadata.name },
  });
  expect(software.object("HTTPRoute", "api").spec).toMatchObject({
    parentRefs: [{ name: "gateway", namespace: "ingress", sectionName: https.name }],
    rules: [{ backendRefs: [{ name: "api", port: 8080 }] }],
  });
  expect(software.upstream("helm_release.ingress_route-api")).toContain("terraform_data.app-api_healthy");
  expect(software.values("external-dns")).toMatchObject({
    sources: ["gateway-httproute"],
    domainFilters: ["example.com"],
  });
  expect(JSON.parse(software.object("ConfigMap").data["azure.json"]).subscriptionId).toBe(
    EVERYTHING.dns.subscriptionId,
  );
});

test("an operator's chart can come from a mirror, with more values on top of ours", () => {
  const override = {
    repository: "oci://mirror.example.com/charts",
    version: "0.28.0",
    values: { resources: { limits: { cpu: "1" } } },
  };
  const stack = synth({ databases: { main: { namespace: "shop" } }, charts: { "cloudnative-pg": override } }).software;
  expect(stack.block("helm_release.cnpg")).toMatchObject({ repository: override.repository, version: "0.28.0" });
  expect(stack.values("cnpg").resources).toEqual({
    requests: { cpu: "200m", memory: "256Mi" },
    limits: { cpu: "1", memory: "256Mi" },
  });
});
