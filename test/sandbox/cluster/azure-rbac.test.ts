import { AzureRbac, tokenFor } from "../../../sandbox/cluster/azure-rbac";

test.each([
  ["the cluster's tenant", `${tokenFor("owner")}@ours`, true],
  ["the caller's default tenant", tokenFor("owner"), true],
  ["another tenant", `${tokenFor("owner")}@theirs`, undefined],
  ["nobody", "b3duZXI.forged@ours", undefined],
])("a token from %s", (_name, token, authenticated) => {
  expect(new AzureRbac("ours").authenticate({ spec: { token } }).status.authenticated).toBe(authenticated);
});
