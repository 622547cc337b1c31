import { planOf } from "../../constructs/kubernetes/secret-plan";

export const encode = (text) => Buffer.from(text).toString("base64");

/** A Secret's values as text. */
export function valuesOf(secret) {
  const entries = Object.entries(secret?.data ?? {});
  return secret && Object.fromEntries(entries.map(([key, value]) => [key, Buffer.from(value, "base64").toString()]));
}

export const BROKER_KEYS = {
  user: "app",
  password: { generate: 32 },
  url: { template: "amqp://{user}:{password}@broker" },
};

/** The plan of `broker` in `shop` and `tools`, with these changes. */
export function plan(changes = {}, sources = {}) {
  const definition = { name: "broker", namespaces: ["shop", "tools"], keys: BROKER_KEYS, ...changes };
  return planOf("test", definition, new Map(Object.entries(sources)));
}
