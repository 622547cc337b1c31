import { stringify } from "yaml";
import { write } from "./project";

const PROBE = { tcpSocket: { port: 8080 } };

export function object(apiVersion, kind, name, rest = {}) {
  return { apiVersion, kind, ...rest, metadata: { name, ...rest.metadata } };
}

/** One that Deployment Safeguards admits. `pod` is laid over its pod's spec. */
export function deployment(name, pod = {}, metadata = {}) {
  const container = {
    name: "main",
    image: "ghcr.io/example/app:1.0.0",
    readinessProbe: PROBE,
    livenessProbe: PROBE,
    resources: { requests: { cpu: "100m", memory: "128Mi" } },
  };
  const template = {
    metadata: { ...metadata, labels: { app: name, ...metadata.labels } },
    spec: { containers: [container], ...pod },
  };
  return object("apps/v1", "Deployment", name, { spec: { selector: { matchLabels: { app: name } }, template } });
}

/** The definition of a kind in example.com/v1, with these fields in its status. */
export function definition(kind, status, { scope = "Namespaced", description = undefined } = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const properties = {
    spec: { type: "object", description, properties: { size: { type: "integer" } } },
    status: { type: "object", properties: status },
  };
  const schema = { openAPIV3Schema: { type: "object", properties } };
  const versions = [{ name: "v1", served: true, storage: true, subresources: { status: {} }, schema }];
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `${plural}.example.com`, {
    spec: { group: "example.com", scope, names: { kind, plural }, versions },
  });
}

export function documents(...objects) {
  return objects
    .map((each) => (typeof each === "string" ? each : stringify(each, { aliasDuplicateObjects: false })))
    .join("---\n");
}

export function writeChart(folder, name, ...objects) {
  write(folder, `${name}/Chart.yaml`, stringify({ apiVersion: "v2", name, version: "1.0.0" }));
  write(folder, `${name}/templates/all.yaml`, documents(...objects));
}
