import { AzureFaults } from "../../../sandbox/faults/azure";
import { ArmedFaults } from "../../../sandbox/faults/catalogue";
import { grant, grantId, GROUP, guid, standIn } from "./stand-in";

const ROLES = `${GROUP}/providers/Microsoft.Authorization/roleAssignments`;

test.each([
  [5, [5]],
  [11, [5, 5, 1]],
])("a list of %i comes in pages of %j, which keep its filter", async (count, lengths) => {
  const { call } = await standIn();
  const wanted = [];
  for (let number = 0; number < count; number += 1) {
    const scope = `${GROUP}/providers/Microsoft.Network/dnsZones/zone${number}.example`;
    await call("PUT", scope, { location: "global" });
    wanted.push((await call("PUT", grantId(1, scope), grant())).body.id);
    await call("PUT", grantId(2, scope), grant(undefined, guid(98)));
  }
  const pages = [];
  for (let next = `${ROLES}?$filter=principalId eq '${guid(99)}'`; next; next = pages.at(-1).nextLink) {
    pages.push((await call("GET", next)).body);
  }
  expect(pages.map(({ value }) => value.length)).toEqual(lengths);
  expect(pages.flatMap(({ value }) => value.map(({ id }) => id))).toEqual(wanted);
});

test("arm-list-breaks spares the first page, and fails a later one however often it is asked for", async () => {
  const { store } = await standIn();
  const faults = new AzureFaults(new ArmedFaults(["arm-list-breaks"]), store);
  const status = (search) =>
    faults.intercept({ method: "GET", path: ROLES, query: new URLSearchParams(search) })?.status;
  expect(["", "$skiptoken=5", "$skiptoken=5"].map(status)).toEqual([undefined, 500, 500]);
});
