import { ArmError } from "../../lib/clients/azure/arm";
import { grantMark } from "../../lib/model/marks";
import { loadEnvironment } from "../../lib/config/load";
import { clusterId } from "../../lib/model/names";
import { assignmentName } from "../../lib/inventory/grants/left-over";
import { grantItems } from "../../lib/commands/status/grants";
import { project } from "../support/project";

const dev = loadEnvironment("dev", project());
const cluster = clusterId(dev);

function assignment(scope, principalId, description) {
  const name = description ? assignmentName(scope, "Reader", principalId) : principalId;
  const properties = { scope, principalId, principalType: "User", roleDefinitionId: "/r", description };
  return { id: `${scope}/providers/Microsoft.Authorization/roleAssignments/${name}`, name, properties };
}
const far = assignment("/subscriptions/other/resourceGroups/rg-dns", "far", grantMark(dev));
const assignments = [
  assignment(cluster, "wanted", grantMark(dev)),
  assignment(cluster, "dropped", grantMark(dev)),
  assignment(`${cluster}/namespaces/shop`, "by-hand"),
  assignment(cluster, "add-on"),
  assignment(`/subscriptions/${dev.subscriptionId}`, "inherited"),
];

/** The lines of the report, for a caller to whom ARM refuses whatever matches. */
async function lines(refused) {
  const answering = (answer) => async (path, _version, body) => {
    if (refused.test(path)) throw new ArmError("answer", { status: 403 });
    return answer(path, body);
  };
  const arm = {
    list: answering((path) => (path.endsWith("/roleAssignments") ? assignments : [])),
    // The search gives two pages, and still knows of a grant that has been deleted.
    post: answering((_path, { options }) =>
      options.$skipToken ? { data: [far] } : { data: [{ id: "/deleted" }], $skipToken: "next" },
    ),
    get: answering((path) => {
      if (path === cluster) return { properties: { addonProfiles: { a: { identity: { objectId: "ADD-ON" } } } } };
      return path.includes("/roleDefinitions/") ? { properties: { roleName: "Reader" } } : { [far.id]: far }[path];
    }),
  };
  const items = await grantItems(dev, Promise.resolve([{ kind: "role", principal: "wanted" }]), arm);
  return items.map(({ state, detail }) => `${state} ${/User (\S+)/.exec(detail)?.[1] ?? "-"}`);
}

test.each([
  ["everything", /^$/, ["unhealthy dropped", "unhealthy far", "note by-hand"]],
  ["no search", /ResourceGraph/, ["unhealthy dropped", "note by-hand", "note -"]],
  ["only the cluster", /^(?!.*managedClusters)/, ["unhealthy dropped", "note by-hand", "note -", "note -"]],
  ["nothing", /./, ["note -", "note -", "note -"]],
])("a caller who may read %s", async (_name, refused, expected) => {
  expect(await lines(refused)).toEqual(expected);
});
