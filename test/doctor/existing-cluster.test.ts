import { mockAzure, refusal } from "../support/azure-mock";
import { drydock } from "../support/cli";
import { onShared } from "../support/existing";
import { MINIMAL, project } from "../support/project";

const SOUND = {
  [MINIMAL.subscriptionId]: { body: { state: "Enabled" } },
  Shared_AKS: {
    body: { location: "westus2", sku: { name: "Automatic" }, properties: { currentKubernetesVersion: "1.36.4" } },
  },
  default: { body: { properties: { excludedNamespaces: ["theirs"] } } },
};
const folder = project({ dev: onShared({ safeguards: { excludedNamespaces: ["theirs"] } }) });
const closed = refusal(403, "AuthorizationFailed");

test.each([
  ["has all", {}, /^ok: Shared_AKS has all/],
  ["is missing", { Shared_AKS: refusal(404, "ResourceNotFound") }, /^fail: Azure has no cluster .*Shared_AKS$/],
  ["is closed", { Shared_AKS: closed }, /^warn: not checked: the caller may not read it$/],
  ["has closed Safeguards", { default: closed }, /^warn: not checked: .* its Safeguards$/],
  ["has no Safeguards", { default: refusal(404, "NotFound") }, /^fail: Shared_AKS excludes \[\]/],
  ["cannot be asked about", { Shared_AKS: refusal(400, "BadRequest") }, /^fail: Azure did not read .*400/],
])("a cluster that %s", async (_, answers, expected) => {
  const { variables } = await mockAzure(
    ({ path }) => ({ ...SOUND, ...answers })[path.split("/").at(-1)] ?? refusal(404, "NotFound"),
  );
  const { stdout } = await drydock(folder, ["doctor", "--json", "--layer", "infra"], { env: variables });
  const { checks } = JSON.parse(stdout);
  const said = checks
    .filter(({ name }) => name === "existing cluster")
    .map(({ status, found }) => `${status}: ${found}`);
  expect(said).toEqual([expect.stringMatching(expected)]);
  expect(checks.map(({ name }) => name)).not.toContain("system pool");
});

test("the cluster is read in the API version that the stack's own check uses", async () => {
  const versions = [];
  const { variables } = await mockAzure(({ path, response }) => {
    const name = path.split("/").at(-1);
    if (name === "Shared_AKS") versions.push(response.req.url.split("api-version=")[1]);
    return SOUND[name] ?? refusal(404, "NotFound");
  });
  await drydock(folder, ["doctor", "--layer", "infra"], { env: variables });
  expect(versions).toContain("2026-04-01");
});
