import { gunzipSync } from "node:zlib";
import { parse } from "yaml";
import type { KubeClient } from "../clients/kube/client";
import type { KubeObject } from "../clients/kube/contract";
import { parseJson } from "../records";
import { collection } from "./collections";
import type { Live } from "./health/objects";
import type { KubeWorkload } from "./health/workload";

export const WORKLOAD_KINDS: readonly string[] = ["Deployment", "StatefulSet", "DaemonSet", "Job", "Pod"];

type DeclaredWorkload = KubeObject & KubeWorkload;
type Document = KubeObject & { readonly items?: KubeObject[] };

/** Those of these kinds, also from within a List. */
function ofKinds(documents: readonly Document[], kinds: readonly string[]): KubeObject[] {
  return documents.flatMap((each) => each.items ?? [each]).filter(({ kind }) => kinds.includes(kind));
}

/** The workloads among a release's objects. Other API groups have kinds of the same names. */
export function workloadsAmong(
  objects: readonly Document[],
  namespace: string,
  kinds = WORKLOAD_KINDS,
): DeclaredWorkload[] {
  return ofKinds(objects, kinds)
    .filter(({ apiVersion }) => ["v1", "apps/v1", "batch/v1"].includes(apiVersion))
    .map((object) => ({
      ...object,
      metadata: { ...object.metadata, namespace: object.metadata.namespace || namespace },
    }));
}

/** Our own chart prints JSON. Starting the YAML parser for it would add a sixth to the work of each wait. */
function parseDocument(text: string): Document {
  return parseJson(text.replace(/^# Source: .*/m, "")) ?? parse(text, { uniqueKeys: false, logLevel: "error" }) ?? {};
}

export function objectsInManifest(manifest: string, kinds: readonly string[]): KubeObject[] {
  // Parsing a chart's CRDs would take seconds, so documents are sifted as text first.
  const mayHoldOne = new RegExp(`\\bkind["']?:\\s*["']?(${kinds.join("|")})\\b`);
  const documents = manifest.split(/^---.*$/m).filter((text) => mayHoldOne.test(text));
  return ofKinds(documents.map(parseDocument), kinds);
}

export function workloadsInManifest(manifest: string, namespace: string, kinds = WORKLOAD_KINDS): DeclaredWorkload[] {
  return workloadsAmong(objectsInManifest(manifest, kinds), namespace, kinds);
}

/** The Secret in which Helm keeps one revision of a release. */
export type HelmRecord = Live & { readonly data: { readonly release: string } };

interface Revision {
  readonly version: number;
  readonly info: { readonly status: string; readonly last_deployed: string };
  readonly manifest?: string;
  readonly config?: { readonly objects?: Live[] };
}

/** Selects the records of which one is a release's latest. */
export const CURRENT_RECORDS = "owner=helm,status!=superseded";

export function latestOf(records: readonly HelmRecord[]): HelmRecord | undefined {
  return records.toSorted((a, b) => Number(b.metadata.labels?.version) - Number(a.metadata.labels?.version))[0];
}

/** Helm encodes the record, and the Secret encodes it again. */
export function unpackRecord({ data }: HelmRecord): Revision {
  return JSON.parse(gunzipSync(Buffer.from(atob(data.release), "base64")).toString());
}

/** What Helm last installed or tried to. Nothing, if it has no record of the release. */
export async function manifestOf(client: KubeClient, namespace: string, name: string): Promise<string | undefined> {
  const labelSelector = `${CURRENT_RECORDS},name=${name}`;
  const latest = latestOf(await client.list<HelmRecord>(collection("Secret", namespace, { labelSelector })));
  return latest && (unpackRecord(latest).manifest ?? "");
}

/** Reads Helm's own record, since the live objects cannot tell a release with no workloads from one that lost them. */
export async function workloadsOfRelease(
  client: KubeClient,
  namespace: string,
  name: string,
  kinds = WORKLOAD_KINDS,
): Promise<DeclaredWorkload[] | undefined> {
  const manifest = await manifestOf(client, namespace, name);
  return manifest === undefined ? undefined : workloadsInManifest(manifest, namespace, kinds);
}
