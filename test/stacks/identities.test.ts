import { dirname } from "node:path";
import { Manifests, RoleGrant } from "../../index";
import { rightsOfStack } from "../../lib/inventory/grants/rights";
import { Inventory } from "../../lib/inventory/inventory";
import { rightsOf } from "../../lib/model/rights";
import { clean, read, said } from "../config/support";
import { guid, synth } from "../support/synth";

const group = `/subscriptions/${guid(9)}/resourceGroups/shared`;
const REGISTRY = `${group}/providers/Microsoft.ContainerRegistry/registries/Contoso`;
const QUEUE = `${group}/providers/Microsoft.ServiceBus/namespaces/bus/queues/orders`;
const SENDER = { role: "Azure Service Bus Data Sender", on: QUEUE };
const api = (more) => ({ apps: { api: { namespace: "shop", image: "a:1", ...more } } });
const text = (settings) =>
  Object.entries(settings)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`)
    .join("");
const grantsOn = ({ ofType }, on) => ofType("azurerm_role_assignment").filter(({ scope }) => scope === on);

test("an app's identity is made in infra, granted in infra-access, and found by name in software", () => {
  const { infra, access, software } = synth(api({ identity: { roles: [SENDER, SENDER] } }));
  expect(infra.block("azurerm_user_assigned_identity.identity-app-api").name).toBe("id-demo-dev-app-api");
  expect(infra.ofType("azurerm_federated_identity_credential")[0].subject).toBe("system:serviceaccount:shop:api");
  const found = (field) => `\${data.azurerm_user_assigned_identity.identity-app-api.${field}}`;
  expect(grantsOn(access, QUEUE)).toEqual([
    expect.objectContaining({ role_definition_name: SENDER.role, principal_id: found("principal_id") }),
  ]);
  expect(software.object("ServiceAccount", "api").metadata.annotations).toEqual({
    "azure.workload.identity/client-id": found("client_id"),
  });
  expect(software.object("Deployment", "api").spec.template.metadata.labels["azure.workload.identity/use"]).toBe(
    "true",
  );
});

test("reordering roles changes no address", () => {
  const roles = [SENDER, { role: "Reader", on: group }];
  const addresses = (list) => synth(api({ identity: { roles: list } })).access.addresses.toSorted();
  expect(addresses(roles.toReversed())).toEqual(addresses(roles));
});

test("the kubelet may pull from a registry in either of its modes", () => {
  const grants = grantsOn(synth({ registries: [REGISTRY] }).access, REGISTRY);
  expect(grants.map((grant) => grant.role_definition_name)).toEqual([
    "AcrPull",
    "Container Registry Repository Reader",
  ]);
  for (const grant of grants) expect(grant.principal_id).toMatch(/cluster\.kubelet_identity\[0\]\.object_id/);
});

test("whoever grants needs the right on each named resource, and not on its group", () => {
  const environment = clean(text({ registries: [REGISTRY], ...api({ identity: { roles: [SENDER] } }) }));
  const scopes = rightsOf(environment, "infra-access").map(({ scope }) => scope);
  expect(scopes.filter((scope) => scope.startsWith(group)).sort()).toEqual([REGISTRY, QUEUE]);
});

test.each([
  ["contoso.azurecr.io/api:1", {}, 1],
  ["contoso.azurecr.io/api:1", { registries: [REGISTRY] }, 0],
  ["Contoso-e7ggejfuhzhgedc8.azurecr.io/api:1", { registries: [REGISTRY] }, 0],
  ["other.azurecr.io/api:1", { registries: [REGISTRY] }, 1],
  ["ghcr.io/contoso.azurecr.io/api:1", {}, 0],
])("%s with %j draws %i findings", (image, settings, count) => {
  const warning = expect.stringMatching(/^registry-access apps.api.image: .*`registries`/);
  expect(said(read(text({ ...settings, ...api({ image }) })))).toEqual(Array(count).fill(warning));
});

test("a pull secret is a way in, and a database has none", () => {
  const image = "contoso.azurecr.io/postgresql:18";
  const file = text({
    ...api({ image, imagePullSecrets: ["acr"] }),
    databases: { main: { namespace: "shop", image } },
  });
  expect(said(read(file))).toEqual([expect.stringMatching(/^registry-access databases.main.image/)]);
});

test.each([
  [{ roles: [{ role: guid(1), on: QUEUE }] }, /^invalid-value .*roles\[0\].role: .*not its name/],
  [{ roles: [{ role: "Reader", on: "orders" }] }, /^invalid-value .*roles\[0\].on/],
  [{ roles: [{ role: "Reader", on: `${group}/providers/Microsoft.ServiceBus` }] }, /^invalid-value .*roles\[0\].on/],
  [{ roles: [{ role: "Reader", on: `${QUEUE}\${x}` }] }, /^invalid-value .*roles\[0\].on/],
  [{ serviceAccount: "other" }, /^no-effect .*serviceAccount/],
])("the identity %j is refused", (identity, finding) => {
  expect(said(read(text(api({ identity }))))).toEqual([expect.stringMatching(finding)]);
});

describe("in TypeScript", () => {
  const grant = ({ infraAccess }) =>
    new RoleGrant(infraAccess, "send", { ...SENDER, principal: infraAccess.identityOf("api"), reason: "Sends orders" });

  test("an app of the file can be given a role", () => {
    expect(grantsOn(synth(api({ identity: true }), grant).access, QUEUE)[0].principal_id).toContain("identity-app-api");
    expect(() => synth(api({}), grant)).toThrow("the app api has no identity");
  });

  test("whoever grants that role needs the right on its scope too", () => {
    const settings = api({ identity: true });
    const environment = clean(text(settings));
    const needed = (customize) =>
      rightsOfStack(environment, Inventory.read(dirname(synth(settings, customize).access.file)));
    expect(needed()).toEqual(rightsOf(environment, "infra-access"));
    expect(needed(grant)).toEqual([...needed(), expect.objectContaining({ scope: QUEUE })]);
  });

  test("an app of the file can wait for a construct, but not for one that waits for it", () => {
    const after =
      (earlier) =>
      ({ software }) => {
        const objects = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "own", namespace: "shop" } }];
        const own = new Manifests(software, "own", {
          cluster: software.cluster,
          name: "own",
          objects,
          dependsOn: [earlier(software)],
        });
        software.startAfter("api", own.deployed);
      };
    const { upstream } = synth(
      api({}),
      after((software) => software.gate.passed),
    ).software;
    expect(upstream("helm_release.app-api")).toContain("helm_release.own");
    expect(() =>
      synth(
        api({}),
        after((software) => software.healthy("api")),
      ),
    ).toThrow("breaks the rules of its layer");
  });
});
