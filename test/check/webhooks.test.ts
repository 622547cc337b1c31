import { judge } from "../../lib/commands/check/judge";
import { parseManifests } from "../../lib/commands/check/manifests";
import { deployment, documents, object } from "../support/packaged";

const hook = { clientConfig: { service: { namespace: "tools", name: "hook" } } };
const CONFIGURATION = object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "a", {
  webhooks: [hook, hook],
});
const SERVICE = object("v1", "Service", "hook", {
  spec: { selector: { app: "hook" }, ports: [{ port: 443, targetPort: "https" }] },
});

const pods = (metadata = {}) =>
  deployment("hook", { containers: [{ name: "main", ports: [{ name: "https", containerPort: 9443 }] }] }, metadata);
const ports = (key, list) => pods({ annotations: { [`traffic.sidecar.istio.io/${key}InboundPorts`]: list } });
const peers = (spec) =>
  object("security.istio.io/v1", "PeerAuthentication", "a", {
    spec: { selector: { matchLabels: { app: "hook" } }, ...spec },
  });

function found(objects, meshed = ["tools"]) {
  const { subjects } = parseManifests(Buffer.from(documents(CONFIGURATION, SERVICE, ...objects)), "m.yaml", "tools");
  return [...judge(subjects, [], meshed).values()].flat().filter(({ rule }) => rule === "meshed-webhook");
}

test("a webhook behind a sidecar is one warning, with the key that fixes it", () => {
  expect(found([pods()])).toMatchObject([
    { severity: "warning", fix: expect.stringContaining("namespaces: { tools: { mesh: false } }") },
  ]);
  expect(found([pods()], ["shop"])).toEqual([]);
});

test.each([
  ["its pods are not in sight", [], 1],
  ["they opt out by label", [pods({ labels: { "sidecar.istio.io/inject": "false" } })], 0],
  ["they opt out by annotation", [pods({ annotations: { "sidecar.istio.io/inject": "false" } })], 0],
  ["other pods opt out", [pods(), deployment("other", {}, { labels: { "sidecar.istio.io/inject": "false" } })], 1],
  ["the pod's port is excluded", [ports("exclude", "80, 9443")], 0],
  ["only the Service's port is", [ports("exclude", "443")], 1],
  ["no port is included", [ports("include", "")], 0],
  ["every port is", [ports("include", "*")], 1],
  ["the port is permissive", [pods(), peers({ portLevelMtls: { 9443: { mode: "PERMISSIVE" } } })], 0],
  ["another port is", [pods(), peers({ portLevelMtls: { 80: { mode: "PERMISSIVE" } } })], 1],
])("%s", (_name, objects, count) => {
  expect(found(objects)).toHaveLength(count);
});
