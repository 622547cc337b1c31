import { backendRefusal, parentRefusal } from "../../../sandbox/cluster/operators/routes";
import { worldOf } from "./objects";

const OBJECTS = [
  { kind: "Namespace", metadata: { name: "shop", labels: { team: "shop" } } },
  { kind: "Service", metadata: { name: "api", namespace: "shop" }, spec: { ports: [{ port: 8080 }] } },
  {
    kind: "ReferenceGrant",
    metadata: { name: "blog", namespace: "shop" },
    spec: { from: [{ kind: "HTTPRoute", namespace: "blog" }], to: [{ kind: "Service" }] },
  },
];
const world = worldOf(OBJECTS);

const allowedRoutes = { namespaces: { from: "Selector", selector: { matchLabels: { team: "shop" } } } };
const listeners = [
  { name: "http", port: 80, protocol: "HTTP" },
  { name: "secure", port: 443, protocol: "HTTPS", hostname: "*.example.com", allowedRoutes },
];
const gateway = { metadata: { name: "gateway", namespace: "ingress" }, spec: { listeners } };

test.each([
  ["shop", "api.example.com", { sectionName: "secure" }, undefined],
  ["shop", "api.example.com", {}, undefined],
  ["ingress", "example.org", { sectionName: "http" }, undefined],
  ["shop", "api.example.com", { sectionName: "http" }, "NotAllowedByListeners"],
  ["blog", "api.example.com", { sectionName: "secure" }, "NotAllowedByListeners"],
  ["shop", "example.com", { sectionName: "secure" }, "NoMatchingListenerHostname"],
  ["shop", "api.example.com", { sectionName: "other" }, "NoMatchingParent"],
  ["shop", "api.example.com", { port: 8443 }, "NoMatchingParent"],
])("a route in %s for %s, on the listener %j: %s", (namespace, host, parent, reason) => {
  const route = { metadata: { namespace }, spec: { hostnames: [host] } };
  expect(parentRefusal(world, route, parent, gateway)?.reason).toBe(reason);
});

test.each([
  ["shop", { name: "api", port: 8080 }, undefined],
  ["shop", { name: "web", port: 8080 }, "BackendNotFound"],
  ["shop", { name: "api" }, "InvalidDestination"],
  ["shop", { name: "api", port: 8080, kind: "Bucket" }, "InvalidKind"],
  ["blog", { name: "api", namespace: "shop", port: 8080 }, undefined],
  ["news", { name: "api", namespace: "shop", port: 8080 }, "RefNotPermitted"],
])("a route in %s to %j: %s", (namespace, backend, reason) => {
  const route = { metadata: { namespace }, spec: { rules: [{ backendRefs: [backend] }] } };
  expect(backendRefusal(world, route)?.reason).toBe(reason);
});

test("a listener that lists its namespaces takes routes from each of them", () => {
  const matchExpressions = [{ key: "team", operator: "In", values: ["shop", "blog"] }];
  const listener = {
    ...listeners[1],
    allowedRoutes: { namespaces: { from: "Selector", selector: { matchExpressions } } },
  };
  const names = ["shop", "blog", "news"];
  const teams = worldOf(names.map((name) => ({ kind: "Namespace", metadata: { name, labels: { team: name } } })));
  const shared = { ...gateway, spec: { listeners: [listener] } };
  const reasons = names.map(
    (namespace) => parentRefusal(teams, { metadata: { namespace }, spec: {} }, {}, shared)?.reason,
  );
  expect(reasons).toEqual([undefined, undefined, "NotAllowedByListeners"]);
});
