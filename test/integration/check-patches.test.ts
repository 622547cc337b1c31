import { delimiter, join } from "node:path";
import { parseAllDocuments } from "yaml";
import { ensureTools } from "../../lib/clients/toolchain/install";
import { HEAD } from "../config/support";
import { drydock, run } from "../support/cli";
import { deployment, documents, object, writeChart } from "../support/packaged";
import { ROOT, scratch, write } from "../support/project";

let bin;
beforeAll(async () => ({ bin } = await ensureTools("helm")));

async function check(folder, text) {
  write(folder, "environments/dev.yaml", HEAD + text);
  const env = { ...process.env, PATH: bin + delimiter + process.env.PATH };
  return JSON.parse((await drydock(folder, ["check", "--json"], { env })).stdout);
}

const LATEST = deployment("{{ .Release.Name }}");
LATEST.spec.template.spec.containers[0].image = "nginx:latest";

test("a local chart is judged with its patches, which cannot reach its hooks", async () => {
  const folder = scratch();
  const hook = object("v1", "ConfigMap", "hook", { metadata: { annotations: { "helm.sh/hook": "pre-install" } } });
  writeChart(folder, "web", LATEST, hook);
  const { findings } = await check(
    folder,
    `databases: { main: { namespace: shop } }
apps:
  plain: { namespace: shop, chart: ./web, database: main }
  patched:
    chart: ./web
    database: main
    patch: [{ kind: Deployment, merge: { spec: { template: { spec: { containers: [{ image: "nginx:1.29" }] } } } } }]
  hooked:
    namespace: shop
    chart: ./web
    patch:
      - { kind: Deployment, merge: { spec: { paused: true } } }
      - { kind: ConfigMap, merge: { data: { a: b } } }
  signed: { namespace: shop, chart: ./web, identity: true }
`,
  );
  expect(findings).toMatchObject([
    { rule: "database-client", severity: "warning", target: "apps.plain.database" },
    { rule: "image-tag", target: "apps.plain" },
    {
      rule: "chart-patch",
      line: 19,
      target: "apps.hooked.patch[1]",
      message: "matches no ConfigMap; there is Deployment hooked",
      fix: expect.stringContaining("hooks"),
    },
    { rule: "chart-patch", target: "apps.signed.identity" },
  ]);
});

test("findings on manifests lead to their own lines, and their hosts and webhooks are checked", async () => {
  const folder = scratch();
  const service = object("v1", "Service", "web", { spec: { ports: [{ port: 8080 }] } });
  const text = documents(service, { ...LATEST, metadata: { name: "web" } });
  write(folder, "k8s/web.yaml", text);
  const webhooks = [{ clientConfig: { service: { namespace: "shop", name: "web" } } }];
  write(
    folder,
    "k8s/hook.yaml",
    documents(object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "a", { webhooks })),
  );
  const { findings, waived } = await check(
    folder,
    `apps: { web: { namespace: shop, manifests: ./k8s, host: a.example.com } }
waivers: [{ rule: meshed-webhook, target: apps.web, reason: a test }]
`,
  );
  const line = text.split("\n").findIndex((each) => each.includes("nginx:latest")) + 1;
  expect(findings).toMatchObject([
    { rule: "unknown-name", target: "apps.web.host", message: expect.stringContaining("only web (port 8080)") },
    { rule: "image-tag", file: "k8s/web.yaml", line, target: "apps.web" },
  ]);
  expect(waived).toMatchObject([{ rule: "meshed-webhook", file: "k8s/hook.yaml" }]);
});

test("Helm reads a patched document as it read the original", async () => {
  const scalars = `y on Off "on" ~ 0644 0o17 0x1F 1_000 1.40 1e3 "1e3" 12:30 2026-01-02 9223372036854775807 "é\\L\\N\\t😀" '<<'`;
  const text = `apiVersion: v1\nkind: Thing\nmetadata: { name: a }\nlist:\n${scalars.replace(/(\S+) ?/g, "  - $1\n")}on: &a { p: 1 }\nmore: { <<: *a }\ntext: >\n  a\n  b\n`;
  const folder = scratch();
  writeChart(folder, "thing", text);
  writeChart(folder, "echo", 'read: {{ .Files.Get "it" | fromYaml | toJson | quote }}');
  const helm = async (...args) => (await run(join(bin, "helm"), ["template", ...args], { cwd: folder })).stdout;
  const asHelmReads = async (yaml) => {
    write(folder, "echo/it", yaml);
    return JSON.parse(parseAllDocuments(await helm("./echo"))[0].get("read"));
  };
  const args = [
    join(ROOT, "dist", "runtime.cjs"),
    "post-render",
    '{"patch":[{"kind":"Thing","merge":{"extra":"no"}}]}',
  ];
  const patched = await helm(
    "./thing",
    `--post-renderer=${process.execPath}`,
    ...args.map((arg) => `--post-renderer-args=${arg}`),
  );
  const original = await asHelmReads(text);
  expect(original.list).toHaveLength(17);
  expect(await asHelmReads(patched)).toEqual({ ...original, extra: "no" });
  expect(patched).toContain("- 9223372036854775807\n");
});
