import type { KubeClient } from "../clients/kube/client";
import type { Database } from "./cnpg";
import { collection } from "./collections";
import { ofKind } from "./health/objects";
import { type HelmRecord, unpackRecord } from "./release";

/** The parameters that Helm last gave a database. The live ones are mixed with the operator's own. */
export async function deployedParameters(client: KubeClient, { metadata }: Database): Promise<object> {
  const labelSelector = `owner=helm,status=deployed,name=${metadata.annotations?.["meta.helm.sh/release-name"]}`;
  const [record] = await client.list<HelmRecord>(collection("Secret", metadata.namespace, { labelSelector }));
  if (!record) return {};
  const clusters = ofKind<Database>(unpackRecord(record).config?.objects ?? [], "Cluster");
  return clusters.find((cluster) => cluster.metadata.name === metadata.name)?.spec?.postgresql?.parameters ?? {};
}
