import { MINIMAL } from "../support/project";
import { OWN_VNET } from "../support/synth";
import { AS_DEPLOYED_VARIABLE } from "../../lib/workspace";
import { readBytes, said } from "./support";

const existing = { name: "Shared_AKS", resourceGroup: "Platform_Team" };
const read = ({ cluster, ...rest }) =>
  readBytes(JSON.stringify({ ...MINIMAL, cluster: { existing, ...cluster }, ...rest }));
const app = (settings) => ({ apps: { api: { namespace: "shop", image: "example.com/api:1", ...settings } } });

test.each([
  ["cluster.systemPool", { cluster: { systemPool: { vmSize: "Standard_D4s_v5" } } }],
  ["cluster.maintenance", { cluster: { maintenance: { day: "Sunday", start: "02:00" } } }],
  ["cluster.private", { cluster: { private: true } }],
  ["cluster.private", { cluster: { private: false } }],
  ["cluster.authorizedIpRanges", { cluster: { authorizedIpRanges: ["10.0.0.0/8"] } }],
  ["network.serviceCidr", { network: { serviceCidr: "10.244.0.0/16" } }],
  ["network.vnet", { network: { vnet: OWN_VNET } }],
  ["logs.dailyCapGb", { logs: { dailyCapGb: 1 } }],
])("%s is refused once, and only for having no effect", (field, settings) => {
  expect(said(read(settings))).toEqual([expect.stringMatching(`^no-effect ${field}: .*cluster.existing`)]);
});

test("the keys that describe the cluster stay, and nothing is said of a region or a mesh that it is not asked for", () => {
  const described = {
    location: "polandnorth",
    cluster: { kubernetesVersion: "1.37", istioRevisions: ["asm-1-99"] },
    safeguards: { excludedNamespaces: ["theirs"] },
    logs: { dailyCapGb: 1, audit: true },
  };
  expect(said(read(described))).toEqual([]);
  expect(said(read({ ...described, ...app() }))).toEqual([expect.stringContaining("asm-1-99 is not in our table")]);
});

test.each(["default", "drydock-system"])("the namespace %s cannot be an app's", (namespace) => {
  expect(said(read(app({ namespace })))).toEqual([expect.stringMatching(/^reserved apps.api.namespace/)]);
});

test.each(["RG", "rgb", "rgv"])("a cluster in our own %s- group is refused, to `down` as well", (prefix) => {
  jest.replaceProperty(process, "env", { ...process.env, [AS_DEPLOYED_VARIABLE]: "1" });
  const { findings } = read({
    cluster: { existing: { name: "a", resourceGroup: `${prefix}-${MINIMAL.project}-dev` } },
  });
  jest.restoreAllMocks();
  expect(findings).toMatchObject([{ rule: "cluster-group", severity: "error" }]);
});

test.each([
  ["an app", app(), false],
  ["an app that asks for it", { ...app(), safeguards: { probeExemption: true } }, true],
  ["an app on our own cluster", { ...app(), cluster: { existing: undefined } }, true],
  ["a database", { databases: { main: { namespace: "shop" } } }, true],
  [
    "a database that does without",
    { databases: { main: { namespace: "shop" } }, safeguards: { probeExemption: false } },
    false,
  ],
  ["a host", app({ host: "api.example.com" }), true],
  ["a job", app({ job: true }), true],
  ["a schedule", app({ schedule: "0 1 * * *" }), true],
  ["Argo", { delivery: { engine: "argo", repository: "https://example.com/a.git" } }, true],
])("the probe exemption, with %s", (_, settings, isMade) => {
  expect(read(settings).environment.safeguards.probeExemption).toBe(isMade);
});
