import { createHash } from "node:crypto";
import { mapValues, sortedEntries } from "../../../../lib/records";
import { type Labels, type Manifest, ownedBy, type Resource } from "../../objects";
import { render } from "./template";
import { type ExternalSecret, notModelled, type Objects, type TemplateSource, within } from "./types";

export type Secret = Resource & { data?: Labels };

const MANAGED = "reconcile.external-secrets.io/managed";
const DATA_HASH = "reconcile.external-secrets.io/data-hash";
/** The keys that the last sync wrote. The real operator reads them from the Secret's managed fields. */
const OWN_KEYS = "sandbox.invalid/own-keys";

export function hashOf(...maps: (Labels | undefined)[]): string {
  const text = JSON.stringify(maps.map((map) => sortedEntries(map ?? {})));
  return createHash("sha3-224").update(text).digest("hex");
}

export function targetName({ metadata, spec }: ExternalSecret): string {
  return spec.target?.name ?? metadata.name;
}

/** Whether a Secret is as the operator left it. */
export function isIntact(secret: Secret | undefined): boolean {
  const { labels, annotations } = secret?.metadata ?? {};
  return labels?.[MANAGED] === "true" && annotations?.[DATA_HASH] === hashOf(secret?.data);
}

function templatesIn(objects: Objects, namespace: string | undefined, source: TemplateSource): Labels {
  const { secret, configMap, target = "Data" } = source;
  const { name, items } = secret ?? configMap ?? {};
  if (!items || target !== "Data" || items.some(({ templateAs = "Values" }) => templateAs !== "Values")) {
    throw notModelled("any templateFrom but the values of a Secret or ConfigMap");
  }
  const kind = secret ? "Secret" : "ConfigMap";
  const holder = objects.find<Secret>(kind, name, namespace);
  if (!holder) throw new Error(`${kind.toLowerCase()}s "${name}" not found`);
  const entries = items.map(({ key }) => {
    const text = holder.data?.[key];
    if (text === undefined) throw new Error(`error in ${kind.toLowerCase()} ${name}: missing key ${key}`);
    return [key, secret ? Buffer.from(text, "base64").toString() : text];
  });
  return Object.fromEntries(entries);
}

/** The Secret that an ExternalSecret makes of what it has read. It throws for a template that fails. */
export function targetOf(objects: Objects, external: ExternalSecret, values: Labels): Manifest & Secret {
  const { template, creationPolicy = "Owner" } = external.spec.target ?? {};
  const { namespace } = external.metadata;
  const existing = objects.find<Secret>("Secret", targetName(external), namespace);
  const bytes = mapValues(values, (text) => Buffer.from(text));
  const rendered = (texts: Labels = {}): Record<string, Buffer> =>
    within("could not execute template: ", () => mapValues(texts, (text) => render(text, bytes)));
  const fetched = within("error fetching templateFrom data: ", () =>
    (template?.templateFrom ?? []).map((source) => templatesIn(objects, namespace, source)),
  );
  const templated = rendered(Object.assign({}, ...fetched, template?.data));
  const replaces = Object.keys(templated).length > 0 && template?.mergePolicy !== "Merge";
  const own = mapValues({ ...(!replaces && bytes), ...templated }, (value) => value.toString("base64"));
  const written = existing?.metadata.annotations?.[OWN_KEYS]?.split(",") ?? [];
  const foreign = Object.entries(existing?.data ?? {}).filter(([key]) => !written.includes(key));
  const data = { ...(creationPolicy.endsWith("Merge") && Object.fromEntries(foreign)), ...own };
  const { labels, annotations } = template
    ? {
        labels: mapValues(rendered(template.metadata?.labels), String),
        annotations: mapValues(rendered(template.metadata?.annotations), String),
      }
    : external.metadata;
  const metadata = {
    name: targetName(external),
    namespace,
    labels: { ...labels, [MANAGED]: "true" },
    annotations: { ...annotations, [DATA_HASH]: hashOf(data), [OWN_KEYS]: Object.keys(own).join() },
    ownerReferences: creationPolicy === "Owner" ? ownedBy(external) : undefined,
  };
  return { apiVersion: "v1", kind: "Secret", metadata, type: template?.type, data, spec: undefined };
}
