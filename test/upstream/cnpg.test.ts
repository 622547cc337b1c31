import { recorder } from "../support/context";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { parse, parseAllDocuments } from "yaml";
import { postgresVersion } from "../../lib/model/image";
import { RELEASES } from "../../lib/config/rules/databases/settings-table";
import { parseCron } from "../../lib/config/schema/cron";
import { VERSIONS } from "../../lib/model/versions";
import { messageOf } from "../../lib/clients/kube/errors";
import { backupOf } from "../../lib/runtime/base-backup";
import { wakeDatabase } from "../../lib/runtime/hibernation";
import { runTask } from "../../lib/runtime/tasks";
import { Wait } from "../../lib/runtime/wait";
import { Api, until } from "../../sandbox/cluster/api";
import { ControlPlane } from "../../sandbox/cluster/control-plane";
import { definitions } from "../../sandbox/cluster/crds";
import { freePort, startProcess } from "../../sandbox/process";
import { selfSignedCertificate } from "../../sandbox/tls";
import { ensureTools } from "../../lib/clients/toolchain/install";
import { clusterWith, errorsOn, releasesFor, withoutUpdateMethod } from "../support/cnpg";
import { ROOT, scratch } from "../support/project";
import { guid, synth } from "../support/synth";
import { CHANGES, SCHEDULES, spread, withOwners } from "./cnpg-cases";
import { installPostgres } from "./postgres-server";
import { describeWith, expectRecorded, upstream } from "./programs";

const denialIn = (text) => /denied the request: (.*)/.exec(text)?.[1];

describeWith(["bin/cnpg-webhook", "cloudnative-pg"], "CloudNativePG's admission webhook", () => {
  const directory = scratch();
  const kubeconfig = join(directory, "admin.kubeconfig");
  const fromCheckout = (file) => readFileSync(upstream(`cloudnative-pg/config/${file}`), "utf8");
  let plane, api, program, webhook, plain;

  beforeAll(async () => {
    [plain] = releasesFor([{ backup: true }]);
    plane = await ControlPlane.start({ directory, bin: (await ensureTools()).bin, controllers: [], scheduler: false });
    api = plane.api;
    const crds = ["clusters", "backups", "scheduledbackups", "databases"].map((name) =>
      parse(fromCheckout(`crd/bases/postgresql.cnpg.io_${name}.yaml`)),
    );
    const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } };
    for (const object of [...crds, ...definitions(["ObjectStore"]), namespace]) await api.apply(object);

    const [certificates, port, { cert, key }] = [scratch(), await freePort(), await selfSignedCertificate()];
    writeFileSync(join(certificates, "tls.crt"), cert);
    writeFileSync(join(certificates, "tls.key"), key);
    const flags = [`--kubeconfig=${kubeconfig}`, "--host=127.0.0.1", `--port=${port}`, `--cert-dir=${certificates}`];
    program = startProcess(upstream("bin/cnpg-webhook"), flags, { log: join(directory, "webhook.log"), env: {} });
    webhook = new Api({ server: `https://127.0.0.1:${port}`, certificateAuthorityData: btoa(cert), token: "none" });
    for (const document of parseAllDocuments(fromCheckout("webhook/manifests.yaml"))) {
      const configuration = document.toJS();
      for (const each of configuration.webhooks) {
        const { path } = each.clientConfig.service;
        each.clientConfig = plane.serve(path, async (body) => (await webhook.request("POST", path, { body })).body);
      }
      await api.apply(configuration);
    }
    const untagged = clusterWith(plain, { image: "postgres" });
    await until("the webhook", () =>
      api.dryRun(untagged).then(
        (answer) => !!denialIn(messageOf(answer)),
        () => false,
      ),
    );
  });

  afterAll(async () => {
    webhook?.close();
    await program?.stop(0);
    await plane?.stop();
  });

  /** A strict dry run: the object as it would be stored, or the webhook's denial. */
  async function admit(body) {
    const answer = await api.request("POST", `${await api.collectionOf(body)}?dryRun=All&fieldValidation=Strict`, {
      body,
    });
    const denial = answer.status === 201 ? undefined : denialIn(messageOf(answer));
    if (answer.status !== 201 && !denial) throw new Error(messageOf(answer));
    return { stored: answer.body, denial };
  }

  test("`check` refuses what the webhook or PostgreSQL refuses, and nothing else", async () => {
    const servers = {};
    for (const major of Object.keys(RELEASES)) servers[major] = await installPostgres(major);
    const answers = [];
    for (const settings of spread()) {
      const { stored, denial } = await admit(clusterWith(plain, settings));
      const server = denial ? undefined : servers[postgresVersion(stored.spec.imageName).major];
      // The operator writes this one itself.
      const own = server && postgresVersion(stored.spec.imageName).major >= 17 && { allow_alter_system: "off" };
      const postgres = await server?.refusal({ ...stored.spec.postgresql.parameters, ...own });
      answers.push({ settings, cnpg: denial, postgres });
    }
    expectRecorded("cnpg-clusters", answers);
    expect(
      answers.filter(({ settings, cnpg, postgres }) => !!(cnpg ?? postgres) !== errorsOn(settings).length > 0),
    ).toEqual([]);
  });

  test("it admits every object that we generate", async () => {
    const extras = [
      {},
      { backup: true, cpu: ".5" },
      { restore: { database: "gone" } },
      { backup: { archive: "a" }, restore: { environment: "prod", time: "2026-01-01 09:30:00.123456789 +0530" } },
    ];
    const valid = spread().filter((settings) => errorsOn(settings).length === 0);
    const objects = releasesFor(valid.map((settings, n) => ({ ...settings, ...extras[n % extras.length] }))).flat();
    expect(objects.filter(({ kind }) => kind === "ScheduledBackup").length).toBeGreaterThan(20);
    for (const object of objects) expect((await admit(object)).denial).toBeUndefined();
  });

  test("it admits further databases and their owners, and no owner that `check` does not refuse too", async () => {
    const databases = ["orders", "order_items", "key-cloak", "all", "a".repeat(63)];
    const objects = releasesFor([{ databases }, { databases, restore: { database: "gone" } }]).flat();
    expect(objects.filter(({ kind }) => kind === "Database")).toHaveLength(10);
    for (const object of objects) {
      const { stored, denial } = await admit(object);
      expect(denial).toBeUndefined();
      expect(stored.spec).toMatchObject(object.spec);
    }

    const answers = [];
    for (const names of [["orders"], ["a", "a"], ["postgres"], ["streaming_replica"], ["pg_a"], ["cnpg_a"], ["pg-a"]]) {
      answers.push({ names, cnpg: (await admit(withOwners(plain, names))).denial });
    }
    expectRecorded("cnpg-owners", answers);
    expect(answers.filter(({ names, cnpg }) => !!cnpg !== errorsOn({ databases: names }).length > 0)).toEqual([]);
  });

  test("it admits every schedule that `check` does", async () => {
    const backup = plain.find(({ kind }) => kind === "ScheduledBackup");
    const answers = [];
    for (const written of SCHEDULES) {
      const schedule = `0 ${parseCron(written) ?? written}`;
      answers.push({
        written,
        schedule,
        cnpg: (await admit({ ...backup, spec: { ...backup.spec, schedule } })).denial,
      });
    }
    expectRecorded("cnpg-schedules", answers);
    expect(answers.filter(({ written, cnpg }) => !cnpg === !parseCron(written))).toEqual([]);
  });

  test("it admits Helm's upgrade exactly when our preflight does", async () => {
    const helm = join((await ensureTools("helm")).bin, "helm");
    const install = (objects) => {
      const values = join(directory, "values.json");
      writeFileSync(values, JSON.stringify({ objects }));
      const release = [`db-${objects[0].metadata.name}`, join(ROOT, "charts", "manifests"), "-n", "shop", "-f", values];
      const env = { HOME: directory, KUBECONFIG: kubeconfig };
      return promisify(execFile)(helm, ["upgrade", "--install", "--disable-openapi-validation", ...release], { env });
    };
    const [before, after] = ["from", "to"].map((end) => releasesFor(CHANGES.map((change) => change[end])));

    const answers = [];
    for (const [n, change] of CHANGES.entries()) {
      await install(change.legacy ? withoutUpdateMethod(before[n]) : before[n]);
      const { imageName: image } = before[n][0].spec;
      const pgDataImageInfo = { image, majorVersion: postgresVersion(image).major };
      await api.patch(`${await api.pathOf(before[n][0])}/status`, { status: { pgDataImageInfo } });

      const task = { kind: "admission", objects: after[n], timeoutSeconds: 60 };
      const refusal = await runTask(task, { kubeconfig }, recorder()).catch((error) => error);
      const cnpg = await install(after[n]).then(
        () => undefined,
        ({ stderr }) => denialIn(stderr) ?? stderr,
      );
      expect({ ...change, refused: !!refusal }).toEqual({ ...change, refused: !!cnpg });
      if (cnpg?.includes("at the same time")) expect(refusal.message).toContain(`first with \`image: ${image}\``);
      answers.push({ ...change, cnpg });
    }

    expectRecorded("cnpg-changes", answers);
  });

  test("it admits the Backup that we create, and not one that names no plugin", async () => {
    const backup = backupOf({ metadata: { name: "main", namespace: "shop", uid: guid(1) } });
    const answers = [];
    for (const spec of [backup.spec, { ...backup.spec, pluginConfiguration: undefined }]) {
      const metadata = { ...backup.metadata, name: "main-1" };
      answers.push({ spec, cnpg: (await admit({ ...backup, metadata, spec })).denial });
    }
    expectRecorded("cnpg-backups", answers);
    expect(answers.map(({ cnpg }) => !!cnpg)).toEqual([false, true]);
  });

  test("it admits a major upgrade into a new archive, and the backup that our preflight takes first", async () => {
    const image = "ghcr.io/cloudnative-pg/postgresql:17.9";
    const [before, after] = [
      { image, backup: true },
      { image: VERSIONS.postgresImage, backup: { archive: "pg18" } },
    ].map((settings) => synth({ databases: { major: { namespace: "shop", ...settings } } }).software.object("Cluster"));
    const path = await api.pathOf(await api.apply(before));
    const archiving = {
      type: "ContinuousArchiving",
      status: "True",
      reason: "ContinuousArchivingSuccess",
      message: "",
    };
    const conditions = [{ ...archiving, lastTransitionTime: "2026-01-01T00:00:00Z" }];
    const status = { readyInstances: 3, pgDataImageInfo: { image, majorVersion: 17 }, conditions };
    await api.patch(`${path}/status`, { status });

    const backups = "/apis/postgresql.cnpg.io/v1/namespaces/shop/backups";
    async function completeBackup() {
      await until("the Backup", async () => (await api.list(backups)).length > 0);
      const [{ metadata }] = await api.list(backups);
      const done = { phase: "completed", stoppedAt: "2026-01-02T00:00:00Z" };
      await api.patch(`${backups}/${metadata.name}/status`, { status: done });
    }
    const reporter = recorder();
    const preflight = runTask({ kind: "admission", objects: [after], timeoutSeconds: 60 }, { kubeconfig }, reporter);
    await Promise.all([preflight, completeBackup()]);
    expect(reporter.said.join()).toContain("2026-01-02T00:00:00Z");

    expect((await api.apply(after)).spec).toMatchObject({
      imageName: VERSIONS.postgresImage,
      plugins: [{ parameters: { serverName: "pg18" } }],
    });
  });

  test("it admits the patch that lets five instances wake", async () => {
    const cluster = clusterWith(plain, { instances: 5 });
    const annotations = { "cnpg.io/hibernation": "on", "drydock/stopped": "true" };
    const stored = await api.apply({ ...cluster, metadata: { name: "five", namespace: "shop", annotations } });
    const wait = new Wait("five", 60, { client: api, reporter: recorder(), recheck: true });
    await wakeDatabase(wait, "shop", "five");
    expect(Object.keys((await api.get(await api.pathOf(stored))).metadata.annotations)).toEqual(["cnpg.io/podPatch"]);
  });

  test("Kubernetes takes the Job of a restore for the longest name that `check` does", async () => {
    const spec = { template: { spec: { restartPolicy: "Never", containers: [{ name: "a", image: "a:1" }] } } };
    const job = (length) => ({ name: `${"a".repeat(length)}-1-full-recovery`, namespace: "shop" });
    const status = async (length) =>
      (await api.dryRun({ apiVersion: "batch/v1", kind: "Job", metadata: job(length), spec })).status;
    expect([await status(47), await status(48)]).toEqual([201, 422]);
  });
});
