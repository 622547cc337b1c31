import { existsSync } from "node:fs";
import { join } from "node:path";
import { until } from "../../sandbox/cluster/api";
import { ControlPlane } from "../../sandbox/cluster/control-plane";
import { definitions } from "../../sandbox/cluster/crds";
import { ensureTools } from "../../lib/clients/toolchain/install";
import { scratch } from "../support/project";
import { settingsWith, USUAL } from "../support/refused-values";
import { synth } from "../support/synth";
import { expectRecorded } from "./programs";

const CRDS = join(process.env.DRYDOCK_UPSTREAM_DATA ?? "", "crds");
if (!existsSync(CRDS)) process.stderr.write("! not run: the file's values\n  DRYDOCK_UPSTREAM_DATA lacks crds\n");

const hostOf = (length) => `${`${"a".repeat(60)}.`.repeat(3)}${"a".repeat(length - 195)}.example.com`;
const QUESTIONS = {
  secret: ["a.b", "a--b", "a..b", "a-.b", "a.-b", "A"],
  key: [".a", "a..b", ".", "..", "..a", "a/b"],
  variable: ["1a", "a b", "a.b-c", "a=b", "é"],
  pullSecret: ["a..b"],
  name: ["default", "kubernetes", "1a"],
  host: [hostOf(253), hostOf(254), "1.example.com", "a_b.example.com"],
  cpu: [".5", "0.001", "1m", "1cpu"],
  memory: ["1.5Gi", "0.1Gi", "100M", "1GB", "1gi"],
  healthPath: ["/a?b=c#d", "/%zz"],
  limit: ["1.5Ti", "1P", "1TB"],
  label: ["", "A_b.c", "a-", "a".repeat(64)],
};

(existsSync(CRDS) ? test : test.skip)("the API server answers each value of the file as recorded", async () => {
  const kinds = ["NodePool", "Gateway", "HTTPRoute"] as const;
  const ours = synth(settingsWith({})).software.objects.filter(({ kind }) =>
    [...kinds, "Deployment", "Service", "ServiceAccount"].includes(kind),
  );
  const { bin } = await ensureTools();
  const plane = await ControlPlane.start({
    directory: scratch(),
    bin,
    controllers: ["serviceaccount"],
    scheduler: false,
  });
  const admits = async (objects) => {
    const answers = await Promise.all(objects.map((object) => plane.api.dryRun(object)));
    return answers.every(({ status }) => status === 201);
  };
  try {
    await plane.api.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: "ingress" } });
    for (const definition of definitions(kinds, CRDS)) await plane.api.apply(definition);
    await until("our own objects to be admitted", () => admits(ours).catch(() => false));
    const account = "/api/v1/namespaces/default/serviceaccounts/default";
    await until("the default service account", async () => (await plane.api.request("GET", account)).status === 200);

    const answers = [];
    for (const [place, values] of Object.entries(QUESTIONS)) {
      for (const value of values) {
        // The file's reader would refuse some of these, so they go straight into the objects.
        const objects = JSON.parse(JSON.stringify(ours), (_key, held) => (held === USUAL[place] ? value : held));
        expect(objects).not.toEqual(ours);
        answers.push([place, value, !(await admits(objects))]);
      }
    }
    expectRecorded("refused-values", answers);
  } finally {
    await plane.stop();
  }
});
