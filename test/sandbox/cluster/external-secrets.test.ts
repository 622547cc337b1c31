import { fetchData } from "../../../sandbox/cluster/operators/external-secrets/provider";
import { isIntact, targetOf } from "../../../sandbox/cluster/operators/external-secrets/target";
import { render } from "../../../sandbox/cluster/operators/external-secrets/template";
import { worldOf } from "./objects";

const base64 = (text) => Buffer.from(text).toString("base64");
const inShop = (kind, name, rest = {}, metadata = {}) => ({
  kind,
  metadata: { name, namespace: "shop", ...metadata },
  ...rest,
});
const external = (spec) => inShop("ExternalSecret", "broker", { spec: { secretStoreRef: { name: "vault" }, ...spec } });

describe("reading", () => {
  const azure = {
    signIn: ({ subject }) => subject,
    readSecret: (principal, _url, name) => ({ who: principal, json: '{"a":{"b":"c"}}' })[name],
  };
  const read = (remoteRef, { provider, annotations, ready = "True", target } = {}) => {
    const azurekv = { authType: "WorkloadIdentity", tenantId: "t", serviceAccountRef: { name: "reader" }, ...provider };
    const status = { conditions: [{ type: "Ready", status: ready }] };
    const world = worldOf([
      inShop("SecretStore", "vault", { spec: { provider: { azurekv } }, status }),
      inShop(
        "ServiceAccount",
        "reader",
        {},
        { annotations: annotations ?? { "azure.workload.identity/client-id": "c" } },
      ),
    ]);
    return fetchData(world, azure, external({ data: [{ secretKey: "value", remoteRef }], target }));
  };

  test("signs in as the store's service account", () => {
    expect(read({ key: "who" })).toEqual({ value: "system:serviceaccount:shop:reader" });
    expect(read({ key: "secret/json", property: "a.b" })).toEqual({ value: "c" });
  });

  test("a missing value is an error, unless the Secret is to follow the vault", () => {
    expect(() => read({ key: "gone" })).toThrow(
      "error processing spec.data[0] (key: gone), err: Secret does not exist",
    );
    expect(read({ key: "gone" }, { target: { deletionPolicy: "Delete" } })).toEqual({});
  });

  test.each([
    [{ ready: "False" }, 'SecretStore "vault" is not ready'],
    [{ annotations: {} }, "missing clientID"],
    [
      { annotations: { "azure.workload.identity/client-id": "c", "azure.workload.identity/tenant-id": "t" } },
      "multiple tenantID",
    ],
    [{ provider: { tenantId: undefined } }, "missing tenantID"],
    [{ provider: { serviceAccountRef: { name: "other" } } }, 'ServiceAccount "other" not found'],
    [{ provider: { authType: "ManagedIdentity" } }, "does not model"],
  ])("%j fails with %s", (changes, message) => {
    expect(() => read({ key: "who" }, changes)).toThrow(message);
  });
});

describe("a template", () => {
  const values = { key: Buffer.from("é{{ .key }}"), "a-b": Buffer.from("x y") };
  test.each([
    ["ü={{ .key }}", "ü=é{{ .key }}"],
    [`{{ "${base64("}}ß")}" | b64dec }}{{ "{{" }}`, "}}ß{{"],
    ['a  {{- index . "a-b" | replace " " "|" -}}  b', "ax|yb"],
  ])("%s gives %s", (template, text) => expect(String(render(template, values))).toBe(text));

  test("keeps bytes that are no text", () => expect([...render('{{ "/wA=" | b64dec }}', {})]).toEqual([255, 0]));

  test.each([
    ["{{ .other }}", 'map has no entry for key "other"'],
    ["{{ .key | sha256sum }}", "does not model sha256sum"],
    ["{{ if .key }}x{{ end }}", "does not model if"],
  ])("%s fails", (template, message) => expect(() => render(template, values)).toThrow(message));
});

describe("the target", () => {
  const holder = inShop("Secret", "texts", { data: { url: base64("amqp://{{ .password }}") } });
  const from = (key) => ({ templateFrom: [{ secret: { name: "texts", items: [{ key }] } }] });
  const make = (target, ...others) => targetOf(worldOf([holder, ...others]), external({ target }), { password: "p" });

  test("is owned, and holds what was read", () => {
    const secret = make();
    expect(secret).toMatchObject({
      metadata: { ownerReferences: [{ name: "broker" }] },
      data: { password: base64("p") },
    });
    expect([isIntact(secret), isIntact({ ...secret, data: {} })]).toEqual([true, false]);
  });

  test("when merged, keeps the keys of others and drops its own old ones", () => {
    const first = make({ creationPolicy: "CreateOrMerge" }, inShop("Secret", "broker", { data: { theirs: "eA==" } }));
    const second = make({ creationPolicy: "CreateOrMerge", template: from("url") }, first);
    expect(second.data).toEqual({ theirs: "eA==", url: base64("amqp://p") });
    expect(second.metadata.ownerReferences).toBeUndefined();
  });

  test("needs every item of its template", () => {
    expect(() => make({ template: from("uri") })).toThrow("error in secret texts: missing key uri");
  });
});
