import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { NapPool } from "../../constructs/kubernetes/nap-pool";
import { loadEnvironment } from "../../lib/config/load";
import { modelOf } from "../../lib/model/model";
import { quantity } from "../../lib/quantity";
import { project } from "../support/project";
import { synth, synthOwn } from "../support/synth";

const poolWith = (maintenance) =>
  synthOwn((stack) => {
    new HelmProvider(stack, "helm");
    new NapPool(stack, "pool", { cluster: { kubeconfig: "kubeconfig" }, name: "work", maintenance });
  }).object("NodePool").spec;

test("nodes never expire, and a drain outlasts PostgreSQL's half hour to shut down", () => {
  const { template, disruption } = poolWith(undefined);
  expect(template.spec).toMatchObject({ expireAfter: "Never", terminationGracePeriod: "2h" });
  expect(disruption.budgets).toEqual([{ nodes: "10%" }]);
});

test.each([
  ["Sunday", "02:00", 4, "+00:00", "0 6 * * 0", "164h"],
  ["Sunday", "02:00", 4, "+10:00", "0 20 * * 6", "164h"],
  ["Saturday", "22:15", 6, "-05:00", "15 9 * * 0", "162h"],
  ["Monday", "00:00", 4, "+05:45", "15 22 * * 0", "164h"],
  ["Wednesday", "23:30", 24, "-00:30", "0 0 * * 5", "144h"],
])(
  "%s at %s for %i hours in %s stops drift from its end in UTC",
  (day, start, hours, utcOffset, schedule, duration) => {
    expect(poolWith({ day, start, hours, utcOffset }).disruption.budgets).toEqual([
      { nodes: "10%" },
      { nodes: "0", reasons: ["Drifted"], schedule, duration },
    ]);
  },
);

test("a window leaves the template alone, so moving it replaces no node", () => {
  const window = { day: "Friday", start: "20:00", hours: 8, utcOffset: "+01:00" };
  expect(poolWith(window).template).toEqual(poolWith(undefined).template);
});

test.each([{ day: "sunday" }, { start: "2am" }, { hours: 168 }, { utcOffset: "CET" }])("%j is refused", (wrong) => {
  const window = { day: "Sunday", start: "02:00", hours: 4, utcOffset: "+00:00", ...wrong };
  expect(() => poolWith(window)).toThrow(/is not a maintenance window/);
});

test("the rules on capacity count what the constructs request", () => {
  const settings = {
    databases: { main: { namespace: "shop", backup: true } },
    apps: { api: { namespace: "shop", image: "a:1" } },
  };
  const { object } = synth(settings).software;
  const total = (...resources) => {
    const sum = (name) => resources.reduce((sum, { requests }) => sum + quantity(requests[name]), 0);
    return { cpu: sum("cpu"), memory: sum("memory") };
  };
  const [cluster, store, deployment] = ["Cluster", "ObjectStore", "Deployment"].map((kind) => object(kind).spec);
  const istio = { requests: { cpu: "100m", memory: "128Mi" } };
  const zones = ({ topologySpreadConstraints }) => topologySpreadConstraints[0].minDomains;
  const pod = deployment.template.spec;
  expect(modelOf(loadEnvironment("dev", project({ dev: settings }))).pods).toMatchObject([
    {
      count: cluster.instances,
      zones: zones(cluster),
      needs: total(cluster.resources, store.instanceSidecarConfiguration.resources),
    },
    { count: deployment.replicas, zones: zones(pod), needs: total(pod.containers[0].resources, istio) },
  ]);
});
