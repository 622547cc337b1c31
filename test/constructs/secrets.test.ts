import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import Ajv from "ajv-draft-04";
import { TerraformVariable } from "cdktf";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { Secret, Secrets } from "../../constructs/kubernetes/secret";
import { externalSecret } from "../../lib/runtime/secrets/contract";
import { BROKER_KEYS } from "../support/secrets";
import { synth, synthOwn } from "../support/synth";

const cluster = { kubeconfig: "/kubeconfig" };
const BROKER = { cluster, name: "broker", namespaces: ["shop"], keys: BROKER_KEYS };
const GENERATED = { namespace: "drydock-secrets", secret: "broker", key: "password" };
const MIXED = {
  keyVault: true,
  secrets: {
    broker: { keys: BROKER_KEYS },
    pay: { keys: { key: { keyVault: "pay-key" } } },
    mixed: { namespaces: ["shop", "tools"], keys: { all: { template: "{pay/key}@{broker/password}" } } },
  },
  apps: { api: { namespace: "shop", image: "a:1", envFrom: ["mixed"] } },
};

const own = (build) => synthOwn((stack) => (new HelmProvider(stack, "helm"), build(stack)));
const waitOf = ({ addresses, task }, kind, name) =>
  addresses
    .filter((address) => address.startsWith("terraform_data.secret-"))
    .find((address) => [task(address.split(".")[1])].some((each) => each.kind === kind && each.name === name));

test("without a key from the vault there is no operator and no release", () => {
  const { software } = synth({ keyVault: true, secrets: { broker: { namespaces: ["shop"], keys: BROKER_KEYS } } });
  expect(software.addresses.filter((address) => /secret|vault/.test(address))).toEqual([
    "terraform_data.secret-broker",
  ]);
  expect(software.task("secret-broker").secrets).toEqual([
    {
      name: "broker",
      namespaces: ["shop"],
      type: "Opaque",
      generate: { password: 32 },
      keys: { user: ["app"], password: [GENERATED], url: ["amqp://", "app", ":", GENERATED, "@broker"] },
    },
  ]);
});

describe("a template over another secret's key from the vault", () => {
  let software, infra;
  beforeAll(() => ({ software, infra } = synth(MIXED)));

  test("is filled in each of its namespaces, and the secret that is in none gets no objects", () => {
    const names = (kind) =>
      software.objects
        .filter((each) => each.kind === kind)
        .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
    expect(names("ExternalSecret")).toEqual(["shop/mixed", "tools/mixed"]);
    expect(names("SecretStore")).toEqual(["shop/drydock-vault", "tools/drydock-vault"]);
    expect(software.object("ExternalSecret").spec).toMatchObject({
      data: [{ secretKey: "kv_pay_key", remoteRef: { key: "pay-key" } }],
      target: { template: { templateFrom: [{ secret: { name: "mixed-drydock-template", items: [{ key: "all" }] } }] } },
    });
  });

  test("runs again when a source does, and holds its app back", () => {
    const { trigger } = software.block("terraform_data.secret-mixed").triggers_replace;
    expect(trigger).toBe("${terraform_data.secret-broker.id} ${terraform_data.secret-pay.id}");
    const filled = waitOf(software, "vault-secret", "mixed");
    expect(software.block(filled).triggers_replace.trigger).toContain("${terraform_data.secret-mixed.id}");
    expect(software.upstream(filled)).toContain("helm_release.external-secrets");
    expect(software.upstream("helm_release.app-api")).toContain(filled);
  });

  test("comes from a vault that uses roles, in a group that only templates make", () => {
    const deployments = infra.ofType("azurerm_resource_group_template_deployment");
    const holder = deployments.find((each) => each.template_content.includes("Microsoft.KeyVault"));
    const [{ name, properties }] = JSON.parse(holder.template_content).resources;
    expect(properties.enableRbacAuthorization).toBe(true);
    expect(software.object("SecretStore").spec.provider.azurekv.vaultUrl).toBe(`https://${name}.vault.azure.net`);
    const [group] = infra.ofType("azurerm_subscription_template_deployment");
    expect(JSON.parse(group.template_content).resources[0].name).toBe(holder.resource_group_name);
  });

  const data = process.env.DRYDOCK_UPSTREAM_DATA;
  (data ? test : test.skip)("passes the upstream CRDs, with no field that they lack", () => {
    const ajv = new Ajv({ strict: false, validateFormats: false, unicodeRegExp: false });
    const close = (_key, value) =>
      value?.type === "object" && value.properties ? { additionalProperties: false, ...value } : value;
    const errorsIn = ({ apiVersion, kind, spec }) => {
      const file = join(data, "crds-services", `external-secrets.io_${kind.toLowerCase()}s.yaml`);
      const { versions } = parse(readFileSync(file, "utf8"), close).spec;
      const { schema } = versions.find(({ name, served }) => served && apiVersion.endsWith(`/${name}`));
      return ajv.validate(schema.openAPIV3Schema.properties.spec, spec) ? [] : ajv.errors;
    };
    const health = software.addresses.find((address) => /external-secrets_healthy/.test(address)).split(".")[1];
    const objects = [
      software.object("ExternalSecret"),
      software.object("SecretStore"),
      externalSecret({ name: "trial" }, ["a"], { creationPolicy: "None" }),
      ...software.task(health).tasks[1].objects,
    ];
    expect(objects.flatMap(errorsIn)).toEqual([]);
    expect(errorsIn(externalSecret({ name: "trial" }, ["a"], { creationPolcy: "None" }))).not.toEqual([]);
  });
});

test("a template over a database's password reads the Secret beside the database, once that is made", () => {
  const { software } = synth({
    databases: { main: { namespace: "data", databases: ["order_book"] } },
    secrets: { dsn: { namespaces: ["shop"], keys: { a: { template: "{main-order-book/uri}{main-app/uri}" } } } },
  });
  expect(software.task("secret-dsn").secrets[0].keys.a).toEqual(
    ["main-order-book", "main-app"].map((secret) => ({ namespace: "data", secret, key: "uri" })),
  );
  expect(software.upstream("terraform_data.secret-dsn")).toContain("helm_release.database-main");
});

test("the longest names still give distinct releases that Helm accepts", () => {
  const settings = { namespaces: ["shop"], keys: { key: { keyVault: "k" } } };
  const secrets = Object.fromEntries(["a", "b"].map((last) => [`${"s".repeat(62)}${last}`, settings]));
  const names = synth({ keyVault: true, secrets })
    .software.ofType("helm_release")
    .map(({ name }) => name);
  expect(new Set(names.filter((name) => /^secret-.{0,46}$/.test(name))).size).toBe(2);
});

test("the fingerprint follows what values are made of, and nothing else", () => {
  const fingerprint = (changes) => {
    let made;
    own((stack) => {
      const broker = new Secret(stack, "broker", { ...BROKER, ...changes });
      const keys = { url: { template: "{broker/url}" } };
      made = new Secret(stack, "client", { ...BROKER, name: "client", keys, reads: { broker } });
    });
    return made.fingerprint;
  };
  const usual = fingerprint({});
  expect(fingerprint({ namespaces: [], keys: { ...BROKER_KEYS, password: { generate: 8 }, more: "x" } })).toBe(usual);
  expect(fingerprint({ keys: { ...BROKER_KEYS, user: "other" } })).not.toBe(usual);
});

test("text travels as typed, and a token stays one", () => {
  const { task, json } = own((stack) => {
    const host = new TerraformVariable(stack, "host", {}).stringValue;
    new Secret(stack, "broker", { ...BROKER, keys: { text: "${a} %{b}", url: { template: `//${host}/{text}` } } });
  });
  expect(task("broker").secrets[0].keys.url).toEqual(["//", "${var.host}", "/", "${a} %{b}"]);
  expect(JSON.stringify(json)).not.toContain("${a}");
});

test.each([
  [{ keys: { a: { template: "{b}" } } }, "broker has no key b"],
  [{ keys: { a: { template: "{a}" } } }, "composed from each other: a -> a"],
  [{ keys: { a: { template: "{" } } }, "write {{ or }}"],
  [{ keys: { a: { template: "{other/a}" } } }, "add other to `reads`"],
  [{ keys: { a: { generate: 0 } } }, "from 8 to 1024"],
  [{ keys: { a: { keyVault: "k" } } }, "give it `vault`"],
  [{ namespaces: ["drydock-secrets"] }, "holds only originals"],
])("the construct refuses %j", (changes, message) => {
  expect(() => own((stack) => new Secret(stack, "broker", { ...BROKER, ...changes }))).toThrow(message);
});

test("two constructs cannot share a name, since each would delete the other's copies", () => {
  const build = (stack) => [
    new Secret(stack, "one", BROKER),
    new Secrets(stack, "two", { cluster, secrets: [{ ...BROKER, namespaces: ["tools"] }] }),
  ];
  expect(() => own(build)).toThrow("both declare the Secret broker");
});
