import { adviceFor } from "../../lib/clients/terraform/advice";
import { transientCause } from "../../lib/clients/terraform/transient";

test.each([
  ["AvailabilityZoneNotSupported: The zone(s) '2' for resource 'systempool' is not supported.", "systemPool: hosted"],
  ["AKSCapacityHeavyUsage: Creating a new cluster is unavailable at this time in region eastus", "another `location`"],
  ["AksCapacityHeavyUsage", "another `location`"],
  ["AADSTS700213: No matching federated identity record found for presented assertion subject", "exactly that subject"],
  ["AADSTS700212: No matching federated identity record found for presented assertion audience", "sign in again"],
])("%s gets advice", (message, advice) => {
  expect(adviceFor(message).next).toContain(advice);
});

const invalidRule = (name) =>
  `creating Data Collection Rule (Subscription: "s"\nResource Group Name: "rg"\nData Collection Rule Name: "${name}"): ` +
  "unexpected status 400 (400 Bad Request) with error: InvalidPayload: Data collection rule is invalid";

test.each([
  [invalidRule("dcr-demo-dev-logs"), true],
  ['Code="InvalidPayload" Details=[{"code":"InvalidOutputTable"}]', true],
  [invalidRule("their-own"), false],
])("%s: worth another try? %s", (message, worth) => {
  expect(transientCause(message, { accessTimeout: 600 }) !== undefined).toBe(worth);
  expect(adviceFor(message)).toBeUndefined();
});
