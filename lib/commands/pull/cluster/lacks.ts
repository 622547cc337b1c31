import { parse, stringify } from "yaml";
import { UserError } from "../../../errors";
import { type Lack, lacksOf } from "../../../model/cluster-needs";
import { modelOf } from "../../../model/model";
import { type Destination, type Draft, judge } from "./draft";
import type { FoundCluster } from "./found";

/** With these, a file asks for all that any file can need of a cluster. */
const EVERY_FEATURE = {
  grafana: true,
  apps: { any: { namespace: "any", image: "example.com/any:1", host: "any.example.com", identity: {} } },
};

/** In place of the table's words, which would name that made-up app. */
const WORDS: Readonly<Record<string, string>> = {
  mesh: "the Istio add-on, for an app's `host` and for each namespace that lacks `mesh: false`",
  "gateway-api": "the Gateway API, for an app's `host`",
  metrics: "managed Prometheus, for `alerts` and `grafana`",
};

/** Throws if the file, as it is, could not be deployed there. */
export function refuseUnfit({ environment }: Draft, found: FoundCluster): void {
  const [lack] = lacksOf(modelOf(environment), found);
  if (lack) throw new UserError(lack.message, { next: lack.fix });
}

/** What would be refused if the file came to ask for it. */
export function laterLacks({ text }: Draft, found: FoundCluster, destination: Destination): Lack[] {
  const { environment } = judge(stringify({ ...parse(text), ...EVERY_FEATURE }), destination);
  const lacks = environment ? lacksOf(modelOf(environment), found) : [];
  return lacks.map((lack) => ({ ...lack, message: WORDS[lack.id] ?? lack.message }));
}
