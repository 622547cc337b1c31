import * as z from "zod";
import { VAULT_TYPE } from "../../model/ids";
import * as is from "./values";
import { optional } from "./values";

export const vaultValue = is
  .formatted(/^[-a-zA-Z0-9]{1,127}$/, "the name of a value in a vault", "use up to 127 letters, digits and hyphens")
  .describe("The name of a secret in the environment's `keyVault`.");

const source = z.strictObject({
  generate: optional(
    is.wholeNumber(8, 1024),
    "The length of a random value of letters and digits, which is generated once, in the cluster.",
  ),
  template: optional(is.text, "Text in which `{key}` is a key of this secret, and `{other/key}` one of another."),
  keyVault: optional(vaultValue, "The name of a secret in the environment's `keyVault`."),
});

const secret = z.strictObject({
  keys: z
    .record(is.secretKey, z.union([is.text, source]))
    .describe(
      "Its keys. Each is `{ generate }`, `{ template }`, `{ keyVault }`, or plain text that need not be kept secret.",
    ),
  namespaces: optional(
    z.array(is.namespace),
    "Namespaces to create it in, in addition to those of the apps that use it.",
  ),
  type: optional(is.reference, "The Secret's type, such as `kubernetes.io/basic-auth`.", "Opaque"),
});

export const secrets = z.record(is.lowerCaseName(63, "the limit for a label's value"), secret);

export const keyVault = z.union([
  is.flag,
  z.strictObject({ id: is.idOfType(`${VAULT_TYPE}/NAME`).describe("A vault of your own, which uses Azure RBAC.") }),
]);
