import { mountFailures, podStatus, type Sources } from "../../../sandbox/cluster/nodes/pod-status";
import type { Container, PodSpec } from "../../../sandbox/cluster/objects";
import { container, pod } from "./objects";

const sources: Sources = {
  keysOf: (kind, name) => (kind === "Secret" && name === "db" ? ["uri"] : undefined),
  mayPull: (registry) => registry === "granted",
};
const statusOf = (spec: Partial<PodSpec>, seconds = 3) =>
  podStatus(pod(spec), sources, { seconds, startedAt: "", ready: true });
const from = (name: string, key: string, optional = false) => ({
  env: [{ name: "X", valueFrom: { secretKeyRef: { name, key, optional } } }],
});
const readiness = (status: string) => expect.arrayContaining([expect.objectContaining({ type: "Ready", status })]);

test.each<[string, Partial<Container>]>([
  ["a plain container", {}],
  ["an image that the kubelet may pull", { image: "granted.azurecr.io/app:1" }],
  ["a key that exists", from("db", "uri")],
  ["an optional Secret that does not", from("other", "uri", true)],
])("%s becomes ready", (_name, changes) => {
  expect(statusOf({ containers: [container(changes)] })).toMatchObject({
    phase: "Running",
    conditions: readiness("True"),
  });
});

test.each<[Partial<Container>, string, string]>([
  [from("other", "uri"), "CreateContainerConfigError", 'secret "other" not found'],
  [from("db", "url"), "CreateContainerConfigError", "couldn't find key url in Secret shop/db"],
  [{ image: "registry.invalid/app:1" }, "ImagePullBackOff", "Back-off pulling image"],
  [
    { image: "other.azurecr.io/a/b:1" },
    "ImagePullBackOff",
    "%3Aa%2Fb%3Apull&service=other.azurecr.io: 401 Unauthorized",
  ],
  [{ envFrom: [{ secretRef: { name: "other" } }] }, "CreateContainerConfigError", 'secret "other" not found'],
  [{ image: "example.com/App:1" }, "InvalidImageName", "invalid reference format"],
  [{ command: ["/bin/false"] }, "CrashLoopBackOff", "back-off restarting"],
])("%j waits with %s", (changes, reason, message) => {
  expect(statusOf({ containers: [container(changes)] })).toMatchObject({
    conditions: readiness("False"),
    containerStatuses: [{ state: { waiting: { reason, message: expect.stringContaining(message) } } }],
  });
});

test("a Job's pod ends as its command does", () => {
  expect(statusOf({ restartPolicy: "Never" })).toMatchObject({ phase: "Succeeded" });
  expect(statusOf({ restartPolicy: "Never", containers: [container({ command: ["false"] })] })).toMatchObject({
    phase: "Failed",
  });
});

test("a volume or an init container holds back the rest", () => {
  const held = (reason: string) => ({ phase: "Pending", containerStatuses: [{ state: { waiting: { reason } } }] });
  expect(statusOf({ volumes: [{ name: "tls", secret: { secretName: "tls" } }] })).toMatchObject(
    held("ContainerCreating"),
  );
  expect(statusOf({ initContainers: [container({ command: ["false"] })] })).toMatchObject(held("PodInitializing"));
});

test.each([
  ["db", "Running"],
  ["absent", "Pending"],
])("with the pull secret %s, a pod from a closed registry is %s", (name, phase) => {
  const containers = [container({ image: "other.azurecr.io/app:1" })];
  expect(statusOf({ containers, imagePullSecrets: [{ name }] })).toMatchObject({ phase });
});

test("a volume needs each key that it lists, and each source that it projects", () => {
  const volumes = [
    { name: "fine", secret: { secretName: "db", items: [{ key: "uri" }] } },
    { name: "keys", secret: { secretName: "db", items: [{ key: "url" }] } },
    { name: "all", projected: { sources: [{ configMap: { name: "kube-root-ca.crt" } }, { secret: { name: "tls" } }] } },
  ];
  expect(mountFailures(pod({ volumes }), sources)).toEqual([
    'MountVolume.SetUp failed for volume "keys" : references non-existent secret key: url',
    'MountVolume.SetUp failed for volume "all" : secret "tls" not found',
  ]);
});

test("a failure leaves its log as a message only where the container asks for that", () => {
  const messageOf = (terminationMessagePolicy) => {
    const containers = [container({ command: ["false"], terminationMessagePolicy })];
    return statusOf({ restartPolicy: "Never", containers }).containerStatuses[0].state.terminated.message;
  };
  expect([messageOf("FallbackToLogsOnError"), messageOf("File")]).toEqual([
    expect.stringContaining("`false`"),
    undefined,
  ]);
});

test("a Job runs until its time is up", () => {
  const clock = { seconds: 1, startedAt: "", ready: false, working: true };
  expect(podStatus(pod({ restartPolicy: "Never" }), sources, clock)).toMatchObject({ phase: "Running" });
});
