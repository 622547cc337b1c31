import { releasesIn } from "../../sandbox/project";
import { project, write } from "../support/project";

const remote = { namespace: "shop", chart: "oci://example.com/charts/widgets", version: "1.0.0" };
const WIDGET = { apiVersion: "example.com/v1", kind: "Widget" };
const object = (type) => JSON.stringify({ ...type, metadata: { name: "one" } });

test("a release that two environments share gets what each needs", () => {
  const patched = (kind) => ({
    apps: { web: { ...remote, patch: [{ kind, merge: { metadata: { labels: { a: "b" } } } }] } },
  });
  const folder = project({
    dev: patched("Job"),
    prod: patched("CronJob"),
    test: { apps: { web: { ...remote, identity: true } } },
  });
  expect(releasesIn(folder, "widgets", () => false)).toMatchObject([
    {
      name: "web",
      patches: [{ kind: "Job" }, { kind: "CronJob" }],
      serviceAccount: "web",
      service: { name: "web", port: 80 },
    },
  ]);
  expect(releasesIn(folder, "other", () => false)).toEqual([]);
});

test.each([
  ["comes after the replaced chart", ["operator"], [WIDGET]],
  ["does not", [], []],
  ["also comes after a real chart, which may define it", ["operator", "real"], []],
])("a custom kind whose app %s", (_name, dependsOn, kinds) => {
  const apps = {
    operator: remote,
    real: { ...remote, chart: "oci://example.com/charts/real" },
    widget: { namespace: "shop", manifests: "./k8s", dependsOn },
  };
  const folder = project({ dev: { apps } });
  write(folder, "k8s/widget.json", object(WIDGET));
  write(folder, "k8s/typo.json", object({ apiVersion: "security.istio.io/v1", kind: "AuthorisationPolicy" }));
  write(folder, "k8s/plain.json", object({ apiVersion: "v1", kind: "ConfigMap" }));
  expect(releasesIn(folder, "widgets", (chart) => chart === "real")).toMatchObject([{ kinds }]);
});
