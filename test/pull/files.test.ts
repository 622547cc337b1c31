import fc from "fast-check";
import { pathOf } from "../../lib/commands/pull/live/paths";
import { stableText } from "../../lib/commands/pull/live/stable";

const GROUP = "/subscriptions/home/resourceGroups/rg";
const idOf = (type) => {
  const [provider, ...levels] = type.split("/");
  return `${GROUP}/providers/Microsoft.${provider}/${levels.map((level) => `${level}/x`).join("/")}`;
};
const textOf = (type, properties, rest = {}) =>
  stableText({ id: idOf(type), name: "x", apiVersion: "1", properties, ...rest });
const CLUSTER = "ContainerService/managedClusters";

describe("a file does not change with", () => {
  const pool = (settings) => ({ agentPoolProfiles: [{ name: "a", mode: "System", ...settings }] });
  test.each([
    ["a patch", CLUSTER, (n) => ({ kubernetesVersion: `1.36.${n}`, currentKubernetesVersion: `1.36.${n}` })],
    [
      "the system pool",
      CLUSTER,
      (n) => pool({ count: n, nodeImageVersion: `v${n}`, orchestratorVersion: `1.36.${n}` }),
    ],
    ["the order of zones", CLUSTER, (n) => pool({ availabilityZones: [`${n}`, `${3 - n}`] })],
    ["the order of keys", CLUSTER, (n) => (n === 1 ? { a: 1, b: 2 } : { b: 2, a: 1 })],
    ["a null that comes and goes", CLUSTER, (n) => (n === 1 ? { a: null } : {})],
    ["an operation", CLUSTER, (n) => ({ provisioningState: n === 1 ? "Succeeded" : "Upgrading" })],
    [
      "the day's quota",
      "OperationalInsights/workspaces",
      (n) => ({
        modifiedDate: `2026-08-2${n}T14:33:15.0333646Z`,
        workspaceCapping: { quotaNextResetTime: `Tue, 2${n} Jan 2026 14:00:00 GMT`, dataIngestionStatus: `${n}` },
      }),
    ],
    [
      "a commit that Flux has synced",
      "KubernetesConfiguration/fluxConfigurations",
      (n) => ({ sourceSyncedCommitId: `main/${n}`, statuses: [n] }),
    ],
    ["a backup", "Storage/storageAccounts/blobServices/containers", (n) => ({ metadata: { archives: `[${n}]` } })],
    ["the etag of a part", "Network/virtualNetworks", (n) => ({ subnets: [{ name: "a", etag: `W/"${n}"` }] })],
  ])("%s", (_name, type, properties) => {
    const [first, second] = [1, 2].map((n) =>
      textOf(type, properties(n), { eTag: `${n}`, systemData: { lastModifiedAt: n } }),
    );
    expect(second).toBe(first);
  });
});

test.each([
  ["a minor version", CLUSTER, (n) => ({ kubernetesVersion: `1.3${n}.1` })],
  ["a stopped cluster", CLUSTER, (n) => ({ powerState: { code: n === 1 ? "Running" : "Stopped" } })],
  ["a pool that is scaled by hand", CLUSTER, (n) => ({ agentPoolProfiles: [{ mode: "User", count: n }] })],
  ["an SSH key", CLUSTER, (n) => ({ linuxProfile: { ssh: { publicKeys: [{ keyData: `ssh-rsa ${n}` }] } } })],
  ["the end of an exemption", "Authorization/policyExemptions", (n) => ({ expiresOn: `2027-0${n}-01T00:00:00Z` })],
  ["the order of DNS servers", "Network/virtualNetworks", (n) => ({ dnsServers: [`${n}`, `${3 - n}`] })],
  ["a tag that holds a time", CLUSTER, (n) => ({ tags: { status: `2027-0${n}-01T00:00:00Z` } })],
  [
    "a rule on Secrets",
    "AlertsManagement/prometheusRuleGroups",
    (n) => ({ rules: [{ expression: `up{secret="${n}"}` }] }),
  ],
  ["keys being turned on", "Dashboard/grafana", (n) => ({ apiKey: n === 1 ? "Disabled" : "Enabled" })],
  ["a new password", CLUSTER, (n) => (n === 1 ? {} : { adminPassword: "x" })],
])("a file shows %s", (_name, type, properties) => {
  expect(textOf(type, properties(2))).not.toBe(textOf(type, properties(1)));
});

test.each([
  [{ servicePrincipalProfile: { secret: "hunter2" }, aadProfile: { serverAppSecret: "hunter2" } }],
  [{ grafanaConfigurations: { smtp: { password: "hunter2" } } }],
  [{ InstrumentationKey: "hunter2", ConnectionString: "hunter2", accessKeys: { primary: "hunter2" }, key1: "hunter2" }],
  [{ configurationProtectedSettings: { anything: "hunter2" }, configurationSettings: { "agent.apiKey": "hunter2" } }],
  [{ webhookReceivers: [{ serviceUri: "https://events.example.com/integration/hunter2/enqueue" }] }],
  [{ httpProxyConfig: { httpsProxy: "http://me:hunter2@proxy.example.com:3128/" } }],
  [{ fileUris: ["https://st.blob.core.windows.net/c/setup.sh?sv=2024&sig=hunter2"] }],
  [{ command: "psql postgres://app:hunter2@db/app -c 'select 1'" }],
  [{ environmentVariables: [{ name: "DB", value: "hunter2" }], settings: [{ name: "API_TOKEN", value: "hunter2" }] }],
  [{ parameters: { login: { type: "SecureString", defaultValue: "hunter2" } } }],
  [{ tags: { password: "hunter2", link: "Endpoint=sb://bus;SharedAccessKey=hunter2" } }],
])("withholds the secret in %j", (properties) => {
  const text = textOf(CLUSTER, properties);
  expect(text).toContain("(withheld)");
  expect(text).not.toContain("hunter2");
});

describe("a path", () => {
  test.each([
    [GROUP, "rg.json"],
    [`${GROUP}/providers/Microsoft.KeyVault/vaults/KV`, "rg/keyvault.vaults/kv.json"],
    [
      `${idOf(CLUSTER)}/providers/Microsoft.Authorization/locks/a`,
      "rg/containerservice.managedclusters/x/authorization.locks/a.json",
    ],
    ["/subscriptions/other/resourcegroups/RG", "rg@other.json"],
    [
      "/subscriptions/home/providers/Microsoft.Authorization/roleAssignments/a",
      "@home/authorization.roleassignments/a.json",
    ],
  ])("of %s", (id, path) => expect(pathOf(id, "home")).toBe(path));

  test("is safe on every file system, and no two resources share one", () => {
    const awkward = fc.constantFrom(
      "..",
      ".git",
      "CON",
      "nul.txt",
      "a",
      "a.",
      "a ",
      "a.json",
      "a:b",
      "a_b",
      "a\\b",
      "é",
      "e\u0301",
      "providers",
    );
    const name = fc
      .oneof(awkward, fc.string({ minLength: 1, maxLength: 260, size: "max", unit: "grapheme-ascii" }))
      .map((text) => text.replaceAll("/", "-"));
    const ids = fc
      .array(name, { minLength: 1, maxLength: 5 })
      .map(([group, ...names]) =>
        [
          `/subscriptions/home/resourceGroups/${group}`,
          ...names.map((each, index) => `${index ? "" : "providers/Microsoft.A/"}things/${each}`),
        ]
          .join("/")
          .toLowerCase(),
      );
    fc.assert(
      fc.property(fc.uniqueArray(ids, { maxLength: 30, size: "max" }), (all) => {
        const paths = all.map((id) => pathOf(id, "home"));
        expect(new Set(paths).size).toBe(all.length);
        for (const path of paths) {
          expect(path).toMatch(/^[-a-z\d_.()~/]{1,185}$/);
          expect(path).not.toMatch(/(^|\/)(\.|(con|nul)[./])|\.\/|\.json\//);
        }
      }),
    );
  });
});
