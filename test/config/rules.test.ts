import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { FILE_RULES } from "../../lib/config/finding";
import { MINIMAL, project, ROOT, write } from "../support/project";
import { settingsWith } from "../support/refused-values";
import { clean, HEAD, read, readBytes, said } from "./support";

const ID = "00000000-0000-0000-0000-0000000000aa";
const GROUP = `/subscriptions/${ID}/resourceGroups/net/providers`;
const vnet = (nodes, system = "v/subnets/s") => {
  const subnet = (name) => `${GROUP}/Microsoft.Network/virtualNetworks/${name}`;
  const identity = `${GROUP}/Microsoft.ManagedIdentity/userAssignedIdentities/i`;
  return `network: { vnet: { identityId: ${identity}, nodeSubnetId: ${subnet(nodes)}, systemSubnetId: ${subnet(system)}, apiServerSubnetId: ${subnet("v/subnets/a")} } }\n`;
};
const VNET = vnet("v/subnets/n");
const db = (more = "") => `databases: { main: { namespace: shop, ${more} } }\n`;
const twoDbs = (main, copy) => `databases: { main: { namespace: shop, ${main} }, copy: { namespace: shop, ${copy} } }`;
const image = (more = "") => `{ namespace: shop, image: a:1, ${more} }`;
const app = (more = "", name = "api") => `apps: { ${name}: ${image(more)} }\n`;
const chart = (more) => `apps: { api: { namespace: shop, ${more} } }\n`;
const many = (count, entry) => Array.from({ length: count }, (_, n) => entry(n)).join(", ");
const hosts = (count) => `apps: { ${many(count, (n) => `a${n}: ${image(`host: a${n}.example.com`)}`)} }\n`;
const pool = (more) => `pools: { p: { ${more} } }\n`;
const operator = (name, more) => `charts: { ${name}: { ${more} } }\n`;
const ingress = (more) => `ingress: { ${more} }\n`;
/** Text that does not compress. */
const noise = (bytes, seed = "") => createHash("shake256", { outputLength: bytes }).update(seed).digest("base64");
const DNS = "dns: { zone: example.com, resourceGroup: dns }\n";
const REVISIONS = "istioRevisions: [asm-1-30, asm-1-31]";

beforeAll(() => jest.useFakeTimers({ now: new Date("2026-12-25") }));

// What is said; a file that draws it, and nothing else; the nearest file that does not.
// prettier-ignore
const CASES = [
  [/^conflict pools.p.limits.cpu: .*3 nodes that apps.api .* for a pod each/, pool("limits: { cpu: 8 }") + app("replicas: 3, volumes: { /d: 1Gi }"), pool("limits: { cpu: 8 }") + app("replicas: 3")],
  [/^syntax/, "tags: [", "tags: {}"],
  [/^unknown-key grafanna: .*did you mean "grafana"/, "grafanna: true", "grafana: true"],
  [/^unknown-key databases.main.name_space: .*"namespace"/, "databases: { main: { name_space: shop } }", db()],
  [/^missing-key dns.zone/, "dns: { resourceGroup: dns }", DNS],
  [/^invalid-value login: .*"workloadidentity"/, "login: workloadidentiy", "login: workload-identity"],
  [/^invalid-value gate.timeout: .*unit/, "gate: { timeout: 20 }", "gate: { timeout: 20m }"],
  [/^invalid-value databases.main.storage/, db("storage: 8GB"), db("storage: 8Gi")],
  [/^invalid-value databases.main.instances/, db("instances: 010"), db("instances: 10")],
  [/^invalid-value .*five-field/, db('backup: { schedule: "0 0 7 * * *" }'), db('backup: { schedule: "0 7 * * *" }')],
  [/^invalid-value .*do not have/, db('backup: { schedule: "0 2 30 feb *" }'), db('backup: { schedule: "0 2 29 feb *" }')],
  [/^invalid-value .*do not have/, db('backup: { schedule: "0 2 31 2-6/2 ?" }'), db('backup: { schedule: "0 2 31 2/2 *" }')],
  [/^invalid-value .*do not have/, db('backup: { schedule: "0 2 31 4,6 *" }'), db('backup: { schedule: "0 2 31 4,6 mon" }')],
  [/^invalid-value .*five-field/, db('backup: { schedule: "0 24 * * *" }'), db('backup: { schedule: "*/5 1-3,23 * jan MON-fri" }')],
  [/^invalid-value .*zone/, db('backup: true, restore: { time: "2026-01-01 10:00" }'), db('backup: true, restore: { time: "2026-01-01 10:00Z" }')],
  [/^invalid-value .*date/, db("backup: true, restore: { time: 2026-02-30 }"), db("backup: true, restore: { time: 2026-02-28 }")],
  [/^invalid-value .*not come yet/, db("backup: true, restore: { time: 2027-01-01 }"), db("backup: true, restore: {}")],
  [/^invalid-value apps.api.command: expected a list/, app("command: npm start"), app("command: [npm, start]")],
  [/^invalid-value apps.a{54}: .*53/, app("", "a".repeat(54)), app("", "a".repeat(53))],
  [/^invalid-value databases.a{51}: .*50/, db().replace("main", "a".repeat(51)), db().replace("main", "a".repeat(50))],
  [/^invalid-value tags.a\/b/, "tags: { a/b: c }", "tags: { a.b: c/d }"],
  [/^invalid-value waivers\[0\].reason/, 'waivers: [{ rule: region, reason: " " }]', "waivers: [{ rule: region, reason: new }]"],
  [/^limit apps.a{48}: .*47/, app("host: a.example.com", "a".repeat(48)), app("host: a.example.com", "a".repeat(47))],
  [/^limit tags/, `tags: { ${many(47, (n) => `t${n}: a`)} }`, `tags: { ${many(46, (n) => `t${n}: a`)} }`],
  [/^limit apps: 64 hosts/, hosts(64), hosts(63)],
  [/^reserved tags.Owner/, "tags: { Owner: me }", "tags: { Owners: me }"],
  [/^conflict tags.TEAM: .*tags.team \(line 7\)/, "tags: { team: a, TEAM: b }", "tags: { team: a, teams: b }"],
  [/^address-range network.podCidr: .*network.serviceCidr \(line 7\)/, "network: { serviceCidr: 10.1.0.0/16, podCidr: 10.0.0.0/8 }", "network: { podCidr: 172.28.0.0/16 }"],
  [/^address-range network.serviceCidr: .*network.podCidr \(by default\)/, "network: { serviceCidr: 10.244.8.0/24 }", "network: { serviceCidr: 10.245.8.0/24 }"],
  [/^address-range network.dnsServiceIp: .*outside.*network.serviceCidr/, "network: { dnsServiceIp: 10.1.0.10 }", "network: { dnsServiceIp: 10.0.1.10 }"],
  [/^address-range .*reserved address/, "network: { dnsServiceIp: 10.0.0.1 }", "network: { dnsServiceIp: 10.0.0.2 }"],
  [/^address-range .*AKS reserves/, "network: { podCidr: 172.16.0.0/12 }", "network: { podCidr: 172.16.0.0/13 }"],
  [/^address-range .*too large/, "network: { serviceCidr: 10.0.0.0/12 }", "network: { serviceCidr: 10.0.0.0/13 }"],
  [/^address-range .*write 203.0.113.0\/24/, "cluster: { authorizedIpRanges: [203.0.113.7/24] }", "cluster: { authorizedIpRanges: [203.0.113.7] }"],
  [/^missing-key cluster.private: .*network.vnet/, "cluster: { private: true }", `${VNET}cluster: { private: true }`],
  [/^conflict cluster.authorizedIpRanges/, `${VNET}cluster: { private: true, authorizedIpRanges: [1.2.3.4] }`, `${VNET}cluster: { authorizedIpRanges: [1.2.3.4] }`],
  [/^no-effect cluster.privateDnsZoneId/, `cluster: { privateDnsZoneId: ${GROUP}/Microsoft.Network/privateDnsZones/z }`, `${VNET}cluster: { private: true, privateDnsZoneId: ${GROUP}/Microsoft.Network/privateDnsZones/private.eastus2.azmk8s.io }`],
  [/^conflict .*three different/, vnet("v/subnets/S"), VNET],
  [/^conflict .*another virtual network/, vnet("v/subnets/n", "w/subnets/s"), VNET],
  [/^reserved pools.p.labels.agentpool: AKS reserves/, "pools: { p: { labels: { agentpool: p } } }", "pools: { p: { labels: { pool: p } } }"],
  [/^reserved pools.p.labels.karpenter/, "pools: { p: { labels: { karpenter.sh/a: p } } }", "pools: { p: { labels: { example.com/a: p } } }"],
  [/^reserved pools.p.labels.workload/, "pools: { p: { labels: { workload: q } } }", "pools: { p: }"],
  [/^reserved pools.default/, "pools: { default: {} }", "pools: { general: {} }"],
  [/^conflict pools.p.limits.cpu/, pool("vcpus: [8], limits: { cpu: 4 }") + app("replicas: 1"), pool("vcpus: [8], limits: { cpu: 8 }") + app("replicas: 1")],
  [/^capacity-doubt pools.p.limits.cpu: .*smallest node/, pool("limits: { cpu: 3 }"), pool("limits: { cpu: 4 }")],
  [/^conflict apps.api.cpu/, `pools: { p: { vcpus: [4] } }\n${app("cpu: 4")}`, `pools: { p: { vcpus: [4] } }\n${app("cpu: 3000m")}`],
  [/^conflict databases.main.cpu: .*by default/, db("cpu: 8"), db("cpu: 6")],
  [/^conflict pools.p.limits.cpu: .*3 nodes.*databases.main/, `pools: { p: { limits: { cpu: 8 } } }\n${db()}`, `pools: { p: { limits: { cpu: 12 } } }\n${db()}`],
  [/^conflict .*shared_buffers: .*1Gi/, db("parameters: { shared_buffers: 4GB }"), db("memory: 16Gi, parameters: { shared_buffers: 4GB }")],
  [/^conflict .*min_wal_size/, db("parameters: { min_wal_size: 2GB }"), db("parameters: { min_wal_size: 2GB, max_wal_size: 4GB }")],
  [/^conflict .*wal_level/, db("parameters: { wal_level: minimal }"), db("parameters: { wal_level: replica }")],
  [/^conflict pools.p.families\[0\]: .*first letter/, pool("families: [NC]") + app(), pool("families: [N]") + app()],
  [/^conflict pools.p.families\[0\]: .*no A VM with premium/, pool("families: [A]") + db(), pool("families: [B]") + db()],
  [/^capacity-doubt pools.p.families\[0\]/, pool("families: [Z]") + app("replicas: 0"), pool("families: [E]")],
  [/^capacity-doubt pools.p.families\[1\]/, pool("families: [D, DC]") + app(), pool("families: [D, E]") + app()],
  [/^conflict pools.p.vcpus: .*no D VM with 6 or 12 vCPUs/, pool("vcpus: [6, 12]") + app(), pool("families: [D, N], vcpus: [6, 12]") + app()],
  [/^conflict pools.p.vcpus: .*no H VM with 4 or 8/, pool("families: [H]") + app(), pool("families: [H], vcpus: [120]") + app()],
  [/^capacity-doubt pools.p.vcpus: .* 6 vCPUs/, pool("vcpus: [4, 6]") + app(), pool("vcpus: [4, 16]") + app()],
  [/^capacity-doubt pools.p.vcpus: .* 256 vCPUs/, pool("vcpus: [4, 256]") + app("cpu: 200"), pool("vcpus: [4, 192]") + app("cpu: 150")],
  [/^conflict apps.api.cpu: .*3.9 of CPU with Istio's/, pool("vcpus: [4]") + app("cpu: 3800m"), pool("vcpus: [8]") + app("cpu: 3800m")],
  [/^capacity-doubt apps.api.cpu: .*about 3.36 for/, pool("vcpus: [4]") + app("cpu: 3700m"), pool("vcpus: [4]") + app("cpu: 3250m")],
  [/^conflict databases.main.cpu: .*backup sidecar/, db("cpu: 7700m, backup: true"), db("cpu: 7, backup: true")],
  [/^conflict databases.main.memory: .*64Gi/, db("memory: 64Gi"), pool("families: [E], vcpus: [16]") + db("memory: 64Gi")],
  [/^capacity-doubt apps.api.memory/, app("memory: 32Gi"), app("memory: 24Gi")],
  [/^conflict pools.p.limits.cpu: .*raise it to 24/, pool("limits: { cpu: 23 }") + db("cpu: 5"), pool("limits: { cpu: 24 }") + db("cpu: 5")],
  [/^conflict pools.p.limits.cpu: .*together/, pool("limits: { cpu: 20 }") + app("cpu: 1, replicas: 20"), pool("limits: { cpu: 32 }") + app("cpu: 1, replicas: 20")],
  [/^conflict pools.p.limits.memory: .*3 nodes.*22.2Gi/, pool("limits: { memory: 16Gi }") + db(), pool("limits: { memory: 24Gi }") + db()],
  [/^limit databases.main.storage/, db("storage: 32Ti"), db("storage: 32767Gi")],
  [/^conflict pools.p.labels.kubernetes.io\/arch/, pool("labels: { kubernetes.io/arch: arm64 }") + app(), pool("labels: { kubernetes.io/arch: amd64 }") + app()],
  [/^conflict pools.p.labels.topology.*one zone/, pool("labels: { topology.kubernetes.io/zone: eastus2-1 }") + app(), pool("labels: { topology.kubernetes.io/zone: eastus2-1 }") + app("replicas: 1")],
  [/^limit pools.p.labels/, pool(`labels: { ${many(100, (n) => `l${n}: a`)} }`), pool(`labels: { ${many(99, (n) => `l${n}: a`)} }`)],
  [/^invalid-value pools.p.labels.a..b/, pool("labels: { a..b/c: d }"), pool("labels: { a.b/c..d: e, f..g: h }")],
  [/^invalid-value ingress.email: .*for examples/, ingress("email: a@Example.com") + hosts(1), ingress("email: a@example.com, acmeServer: https://ca.example.com") + hosts(1)],
  [/^invalid-value ingress.email: .*\.local is not/, DNS + ingress("email: a@contoso.local") + hosts(1), DNS + ingress("email: a+b@ops.example.com") + hosts(1)],
  [/^unreachable-host ingress.email: .*ASCII/, ingress("email: zoë@contoso.com") + hosts(1), ingress("email: zoe@Contoso.com") + hosts(1)],
  [/^unreachable-host ingress.email: .*bare/, ingress("email: 'mailto:a@contoso.com'") + hosts(1), ingress("email: a.b@contoso.com") + hosts(1)],
  [/^unreachable-host ingress.acmeServer/, ingress("acmeServer: https://acme-v02.api.letsencrypt.org") + hosts(1), ingress("acmeServer: https://acme-staging-v02.api.letsencrypt.org/directory") + hosts(1)],
  [/^unreachable-host apps.api.host: .*\.internal is not/, app("host: api.corp.internal"), ingress("acmeServer: https://ca.corp.internal") + app("host: api.corp.internal")],
  [/^invalid-value apps.api.host: .*two hyphens/, DNS + app("host: eu--api.example.com"), DNS + app("host: xn--bcher-kva.example.com")],
  [/^invalid-value apps.api.host: .*not punycode/, DNS + app("host: xn--a-9.example.com"), DNS + app("host: api--eu.example.com")],
  [/^invalid-value apps.api.host: .*10 labels/, DNS + app(`host: ${"a.".repeat(9)}example.com`), DNS + app(`host: ${"a.".repeat(8)}example.com`)],
  [/^unreachable-host apps: .*50 new certificates/, DNS + hosts(51), DNS + hosts(50)],
  [/^version-mismatch charts.cert-manager.version: .*v1.15.0/, hosts(1) + operator("cert-manager", "version: v1.14.7"), hosts(1) + operator("cert-manager", "version: 1.15")],
  [/^version-support charts.cert-manager.version/, app("host: a.example.com") + operator("cert-manager", "version: 1.14, values: { config: null }"), app("host: a.example.com") + operator("cert-manager", "version: v1")],
  [/^version-mismatch charts.external-dns.version/, DNS + app("host: a.example.com") + operator("external-dns", "version: 1.13.1"), DNS + app("host: a.example.com") + operator("external-dns", "version: 1.14.0")],
  [/^version-mismatch charts.external-dns.version: .*schema/, DNS + hosts(1) + operator("external-dns", "version: 1.16.0"), DNS + hosts(1) + operator("external-dns", "version: 1.16")],
  [/^version-support charts.external-dns.version: .*labelFilter/, DNS + app("host: example.com") + operator("external-dns", "version: 1.15.0"), DNS + app("host: example.com") + operator("external-dns", "version: 1.15.1")],
  [/^unknown-key charts.cert-manager.values.replicacount: .*"replicaCount"/, db("backup: true") + operator("cert-manager", "values: { replicacount: 2 }"), db("backup: true") + operator("cert-manager", "values: { replicaCount: 2 }")],
  [/^invalid-value apps.api.version/, chart("chart: oci://r/c, version: 1.0.0-rc_1"), chart("chart: oci://r/c, version: 1.0.0-rc.1+a-b.2")],
  [/^invalid-value apps.api.chart: .*lower case/, chart("chart: oci://r/Team/c, version: 1"), chart("chart: oci://R:5000/team/c, version: 1")],
  [/^invalid-value apps.api.repository/, chart("chart: C, repository: oci://r, version: 1"), chart("chart: c, repository: oci://r/, version: 1")],
  [/^conflict apps.api.chart: its tag/, chart("chart: 'oci://r/c:1.0.0', version: 2.0.0"), chart("chart: 'oci://r/c:1.0.0', version: 1.0.0")],
  ...["r.io//a:1", "r.io/a/:1", "r.io/a-:1", "a___b:1", "r..io/a:1", `r.io/${"a".repeat(256)}:1`, `a@sha256:${"0".repeat(65)}`].map((wrong) => [/^invalid-value apps.api.image/, app().replace("a:1", wrong), app().replace("a:1", "R-1.io:5000/a__b/c--d.e:_1")]),
  [/^reserved apps.api.port: Istio/, app("port: 15090"), chart("chart: oci://r/c, version: 1, port: 15090, host: a.example.com")],
  [/^conflict apps.istio-proxy/, app("", "istio-proxy"), app("", "proxy")],
  [/^invalid-value apps.api.memory/, `safeguards: { excludedNamespaces: [shop] }\n${app("memory: 128Ki")}`, app("memory: 128Ki")],
  [/^invalid-value apps.api.command\[0\]/, app('command: [""]'), app('command: [a, ""]')],
  [/^limit apps.api.env.A: Linux/, app(`env: { A: ${"a".repeat(131070)} }`), app(`env: { A: ${"a".repeat(131069)} }`)],
  [/^limit apps.api: .*Helm/, app(`args: [${many(5, (n) => noise(90_000, `${n}`))}]`), app(`args: [${many(5, () => "a".repeat(120_000))}]`)],
  [/^conflict apps.api.host: .*port/, app("port: none, host: a.example.com"), app("port: none")],
  [/^conflict apps.api.healthCommand/, app("healthPath: /, healthCommand: [ok]"), app("port: none, healthCommand: [ok]")],
  [/^invalid-value cluster.systemPool.vmSize/, "cluster: { systemPool: { vmSize: Standard_B4ms } }", "cluster: { systemPool: { vmSize: Standard_D16lds_v5 } }"],
  [/^invalid-value cluster.systemPool.vmSize/, "cluster: { systemPool: { vmSize: Standard_D2s_v5 } }", "cluster: { systemPool: { vmSize: Standard_DS3_v2 } }"],
  [/^address-range .*too small/, "network: { podCidr: 192.168.0.0/24 }", "network: { podCidr: 192.168.0.0/22 }"],
  [/^address-range .*puts the nodes/, "network: { podCidr: 10.224.0.0/16 }", "network: { podCidr: 10.240.0.0/16 }"],
  [/^restore-source .*"main"/, twoDbs("backup: true", "restore: { database: mian }"), twoDbs("backup: true", "restore: { database: removed }")],
  [/^unknown-name apps.api.pool: .*did you mean "platform"/, app("pool: platfrom"), app("pool: platform")],
  [/^missing-key apps.api.pool: .*a, b/, `pools: { a: {}, b: {} }\n${app()}`, `pools: { a: {}, platform: {} }\n${app()}`],
  [/^unknown-name apps.api.dependsOn\[0\]: .*"main"/, db() + app("dependsOn: [mian]"), db() + app("dependsOn: main")],
  [/^unknown-name apps.api.database: .*"main"/, db() + app("database: man"), db() + app("database: main")],
  [/^cycle .*a -> b -> c -> a/, `apps: { z: ${image("dependsOn: a")}, a: ${image("dependsOn: b")}, b: ${image("dependsOn: c")}, c: ${image("dependsOn: a")} }`, `apps: { a: ${image("dependsOn: [b, c]")}, b: ${image("dependsOn: c")}, c: ${image()} }`],
  [/^cycle .*api -> api/, app("dependsOn: api"), app("dependsOn: []")],
  [/^conflict apps.main: .*databases.main/, db() + app("", "main"), db() + app()],
  [/^conflict apps.main-rw: .*Service/, db() + app("", "main-rw"), db().replace("shop", "data") + app("", "main-rw")],
  [/^conflict apps.db-main: .*Helm release/, db() + app("", "db-main"), app("", "db-main")],
  [/^conflict apps.mesh/, app("", "mesh").replace("shop", "default"), app("", "mesh")],
  [/^conflict databases.main-primary/, twoDbs("", "").replace("copy", "main-primary"), twoDbs("", "")],
  [/^conflict apps.b.host: .*apps.a.host/, `apps: { a: ${image("host: a.example.com")}, b: ${image("host: A.example.com")} }`, hosts(2)],
  [/^conflict apps.api.host: .*dns.zone/, DNS + app("host: notexample.com"), DNS + app("host: example.com")],
  [/^reserved apps.api.namespace: .*AKS/, app().replace("shop", "kube-system"), app()],
  [/^reserved databases.main.namespace/, db().replace("shop", "cnpg-system"), db()],
  [/^reserved safeguards/, "safeguards: { excludedNamespaces: [azureml] }", "safeguards: { excludedNamespaces: [cert-manager] }"],
  [/^missing-key apps.api.namespace/, "apps: { api: { image: a:1 } }", `${db()}apps: { api: { image: a:1, database: main } }`],
  [/^missing-key apps.api: needs image, chart or manifests/, chart(""), app()],
  [/^conflict apps.api.chart/, app("chart: oci://r/c"), chart("chart: oci://r/c, version: 1.0.0")],
  [/^missing-key apps.api.version/, chart("chart: oci://r/c"), chart("chart: oci://r/c, version: v1.0.0-rc.1")],
  [/^missing-key apps.api.repository/, chart("chart: c, version: 1.0.0"), chart("chart: c, version: 1.0.0, repository: https://r")],
  [/^no-effect apps.api.replicas/, chart("chart: oci://r/c, version: 1, replicas: 2"), app("replicas: 2")],
  [/^no-effect apps.api.values/, app("values: { a: 1 }"), chart("chart: oci://r/c, version: 1, values: { a: 1 }")],
  [/^no-effect apps.api.port/, chart("chart: oci://r/c, version: 1, port: 80"), chart("chart: oci://r/c, version: 1, port: 80, host: a.example.com")],
  [/^no-effect ingress/, "ingress: { email: a@example.com }", `ingress: { email: a@contoso.com }\n${hosts(1)}`],
  [/^no-effect charts.cert-manager/, `${db()}charts: { cert-manager: { version: 1 } }`, `${db("backup: true")}charts: { cert-manager: { version: 1 } }`],
  [/^no-effect cluster.canaryNamespaces/, `${app()}cluster: { canaryNamespaces: [shop] }`, `${app()}cluster: { canaryNamespaces: [shop], ${REVISIONS} }`],
  [/^unknown-name cluster.canaryNamespaces\[0\]: .*"shop"/, `${app()}cluster: { canaryNamespaces: [shops], ${REVISIONS} }`, `cluster: { ${REVISIONS} }`],
  [/^image-tag apps.api.image: .*latest/, app().replace("a:1", "a:latest"), `safeguards: { excludedNamespaces: [shop] }\n${app().replace("a:1", "a:latest")}`],
  [/^image-tag apps.api.image: .*no tag/, app().replace("a:1", "r:5000/a"), app().replace("a:1", `r:5000/a@sha256:${"0".repeat(64)}`)],
  [/^image-tag databases.main.image/, db("image: postgres:trixie"), db("image: postgres:17.2-trixie")],
  [/^reserved databases.main.parameters.port/, db("parameters: { port: 1 }"), db("parameters: { max_connections: 200 }")],
  [/^missing-key databases.main.backup: has no value/, db("backup: "), db("backup: no")],
  [/^missing-key databases.main.restore: .*nothing to restore/, db("restore: {}"), db("restore: { environment: prod }")],
  [/^missing-key databases.copy.restore: .*main takes no/, twoDbs("", "restore: { database: main }"), twoDbs("", "restore: { database: removed }")],
  [/^conflict databases.main.backup.archive/, db("backup: { archive: main }, restore: {}"), db("backup: { archive: main }, restore: { environment: prod }")],
  [/^version-mismatch cluster.kubernetesVersion/, `${db()}cluster: { kubernetesVersion: 1.35 }`, `${db()}cluster: { kubernetesVersion: 1.36.4 }`],
  [/^version-support cluster.kubernetesVersion: 1.35 is not/, "cluster: { kubernetesVersion: 1.35 }", "cluster: { kubernetesVersion: 1.37 }"],
  [/^version-support cluster.kubernetesVersion: CNPG/, `${db()}cluster: { kubernetesVersion: 1.37 }`, db()],
  [/^version-support cluster.istioRevisions\[0\]: .*1.30 to 1.35/, "cluster: { istioRevisions: asm-1-28 }", "cluster: { istioRevisions: asm-1-29 }"],
  [/^version-support cluster.istioRevisions\[0\]: .*not in our table/, "cluster: { istioRevisions: asm-1-40 }", ""],
  [/^version-support databases.main.image/, db("image: postgres:13.2"), db("image: postgres:14.2")],
  [/^version-support charts/, `${db()}charts: { cloudnative-pg: { version: 0.40.0 } }`, `${db()}charts: { cloudnative-pg: { version: 0.29.1 } }`],
  [/^local-state/, "protect: true", "protect: true\nstate: { resourceGroup: state, storageAccount: state1 }"],
  [/^exemption-expired/, "safeguards: { probeExemption: { expiresOn: 2026-12-24 } }", "safeguards: { probeExemption: { expiresOn: 2026-12-26 } }"],
  [/^helm-value/, chart("chart: oci://r/c, version: 1, values: { tag: 1.10 }"), chart('chart: oci://r/c, version: 1, values: { tag: "1.10" }')],
];

test.each(CASES)("%s", (finding, breaking, passing) => {
  expect(said(read(breaking))).toEqual([expect.stringMatching(finding)]);
  expect(said(read(passing))).toEqual([]);
});

test("every rule has a case", () => {
  const elsewhere = ["nothing-removed", "region", "azure-doubt", "postgres-doubt", "exemption-ends"].concat([
    "app-doubt",
    "registry-access",
    "unused-namespace",
    "secret-in-file",
    "secret-doubt",
    "cluster-group",
  ]);
  const covered = new Set([...CASES.map(([finding]) => /[\w-]+/.exec(finding.source)[0]), ...elsewhere]);
  expect([...covered].sort()).toEqual(Object.keys(FILE_RULES).sort());
});

test.each([
  ["0.20.2", "", ["version-mismatch"]],
  ["0.21.0", "", []],
  ["0.22.1", "restore: { environment: prod }", ["version-mismatch"]],
  ["0.23.0", "restore: { environment: prod }", []],
  ["0.23.1", "backup: true", ["version-mismatch"]],
  ["0.23.2", "backup: true", []],
])("CNPG's chart %s beside a database with { %s } draws the errors %j", (version, more, errors) => {
  const { findings } = read(db(more) + operator("cloudnative-pg", `version: ${version}`));
  expect(findings.filter(({ severity }) => severity === "error").map(({ rule }) => rule)).toEqual(errors);
});

test("a value is refused exactly when the real API server refused the objects made from it", () => {
  const recorded = JSON.parse(readFileSync(join(ROOT, "test/fixtures/refused-values.json"), "utf8"));
  const isRefused = (settings) => readBytes(JSON.stringify({ ...MINIMAL, ...settings })).findings.length > 0;
  expect(recorded.length).toBeGreaterThan(20);
  expect(recorded.map(([place, value]) => [place, value, isRefused(settingsWith({ [place]: value }))])).toEqual(
    recorded,
  );
});

test("a region outside the table is only doubted", () => {
  expect(readBytes(HEAD.replace("eastus2", "westeurop")).findings).toMatchObject([
    { rule: "region", severity: "warning", line: 2, fix: expect.stringContaining('"westeurope"') },
  ]);
});

describe("principals", () => {
  const access = (text) => readBytes(HEAD.replace(/^access:.*/m, `access:\n${text}`));
  const admin = `  clusterAdmins: [{ id: ${ID}, type: Group }]\n`;

  test("identical ones collapse, whatever their case", () => {
    const result = access(admin.replace("]", `, { id: ${ID.toUpperCase()}, type: group }]`));
    expect([result.findings, result.environment.access.clusterAdmins]).toEqual([[], [{ id: ID, type: "Group" }]]);
  });

  test.each([
    [
      `${admin}  readers: [{ id: ${ID}, type: User }]`,
      /^conflict access.readers\[0\]: .*access.clusterAdmins\[0\] \(line 7\)/,
    ],
    [admin.replace(ID, "admins@example.com"), /^invalid-value .*not a GUID/],
    [admin.replace(", type: Group", ""), /^missing-key access.clusterAdmins\[0\].type/],
    ["  clusterAdmins: []", /^invalid-value access.clusterAdmins: .*at least one/],
    [`${admin}  grafanaAdmins: [{ id: ${ID}, type: Group }]`, /^no-effect access.grafanaAdmins/],
  ])("refused: %#", (text, finding) => expect(said(access(text))).toEqual([expect.stringMatching(finding)]));
});

test("a local chart must exist, under a path written either way", () => {
  const folder = project();
  write(folder, "charts/web/Chart.yaml", "name: web");
  const withChart = (path) => said(readBytes(HEAD + chart(`chart: '${path}'`), folder));
  expect([withChart("./charts/web"), withChart(".\\charts\\web")]).toEqual([[], []]);
  expect(withChart("./charts")).toEqual([expect.stringMatching(/^unknown-name apps.api.chart/)]);
});

test("mistakes in values and between fields come together, in order, and nothing that merely follows from them", () => {
  const { findings } = read(`grafanna: true
network: { serviceCidr: nonsense, dnsServiceIp: 10.9.0.10 }
databases:
  main: { namespace: Shop }
apps:
  api: { imag: a:1, database: main }
  web: { namespace: shop, image: b:1, port: http, dependsOn: [apo] }`);
  expect(findings.map(({ line, rule, target }) => `${line} ${rule} ${target}`)).toEqual([
    "7 unknown-key grafanna",
    "8 invalid-value network.serviceCidr",
    "10 invalid-value databases.main.namespace",
    "12 unknown-key apps.api.imag",
    "13 invalid-value apps.web.port",
    "13 unknown-name apps.web.dependsOn[0]",
  ]);
});

test("defaults that follow from other fields", () => {
  const environment = clean(`network: { serviceCidr: 10.8.4.0/22 }
pools: { only: {} }
${twoDbs("backup: true", "backup: false, restore: { database: main }")}
apps: { api: { image: a:1, database: main, dependsOn: [copy, copy] } }`);
  expect(environment.network.dnsServiceIp).toBe("10.8.4.10");
  expect(environment.gate).toEqual({ timeout: 1200, accessTimeout: 600, settle: 10 });
  expect(environment.apps.api).toEqual({
    image: "a:1",
    database: "main",
    namespace: "shop",
    pool: "only",
    dependsOn: ["copy"],
  });
  const restore = { database: "main", archive: "main", environment: "dev", subscriptionId: environment.subscriptionId };
  expect(environment.databases).toEqual({
    main: { namespace: "shop", pool: "only", backup: {} },
    copy: { namespace: "shop", pool: "only", restore },
  });
});
