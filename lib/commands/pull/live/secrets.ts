import { isRecord, mapValues } from "../../../records";

// Resource Manager is meant to keep secrets out of a GET. Many services return them all the same.

const WITHHELD = "(withheld)";

/** A field, a tag or a variable whose name says that it holds a secret. */
const SECRET_NAME =
  /(passw(or)?d|pwd|passphrase|secret|token|credential|authorization|conn(ection)?[-_]?string|.(?<!public|partition)key|protectedSetting|customData|userData|secureValue)s?\d?$|^key\d$/i;

/** Not a secret under any name: Grafana's `apiKey` only says whether it has such keys. */
const SWITCH = /^(enabled|disabled|true|false|)$/i;

/** Lists of names and values, any of which may be a secret. */
const VARIABLES = /^(env|environmentVariables|appSettings|headers)$/i;

/** Whoever has such an address can call it. */
const HOOK_NAME = /^(serviceUri|callbackUrl|httpTriggerUrl|endpointUrl|webhookUr[il])$/i;

/** What gives a secret away, whatever its field is called. */
const SECRET_TEXTS = [
  /PRIVATE KEY-----/,
  // A JSON web token.
  /\beyJ[-\w]+\.eyJ/,
  /\b(AccountKey|SharedAccess(Key|Signature)|InstrumentationKey|password|pwd)=/i,
  // An address within a longer text.
  /[?&](sig|code|token|key|secret)=|:\/\/[^/\s:@]*:[^/\s@]+@/i,
  /\/\/hooks\.slack\.com\/services|\.webhook\.office\.com\/webhook/i,
];

function withoutSecretsInText(text: string, name: string): string {
  const [, scheme, user, host, path = "", query] =
    /^([a-z][-+.\w]*:\/\/)([^/?#]*@)?([^/?#\s]*)([^?#\s]*)([?#]\S*)?$/i.exec(text) ?? [];
  const rest = HOOK_NAME.test(name) ? `/${WITHHELD}` : `${path}${query ? `?${WITHHELD}` : ""}`;
  const shown = scheme ? `${scheme}${user ? `${WITHHELD}@` : ""}${host}${rest}` : text;
  return SECRET_TEXTS.some((pattern) => pattern.test(shown)) ? WITHHELD : shown;
}

/**
 * A value with a mark in the place of each secret, so that a new one still shows as a change.
 * @param isSecret Whether it lies in a field that holds secrets.
 */
export function withoutSecrets(value: unknown, name = "", isSecret = false): unknown {
  // A map of identities has their ids as its keys, and those may end in any word.
  const hides = isSecret || (SECRET_NAME.test(name) && !name.startsWith("/"));
  if (typeof value === "string") return hides && !SWITCH.test(value) ? WITHHELD : withoutSecretsInText(value, name);
  if (Array.isArray(value)) return value.map((item) => withoutSecrets(item, name, hides));
  if (!isRecord(value)) return value;
  const isSecretPair =
    VARIABLES.test(name) || /^secure/i.test(String(value.type)) || SECRET_NAME.test(String(value.name ?? value.key));
  return mapValues(value, (inner, key) =>
    withoutSecrets(inner, key, hides ? key !== "name" : isSecretPair && /^(default)?value$/i.test(key)),
  );
}
