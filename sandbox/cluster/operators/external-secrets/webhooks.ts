import type { AdmissionRequest, AdmissionResult } from "../../admission";
import type { Reviewers } from "../service-webhooks";
import type { ExternalSecret } from "./types";

function problemsOf({ spec: { data = [], dataFrom = [], target = {} } }: ExternalSecret): string[] {
  const { creationPolicy = "Owner", deletionPolicy = "Retain" } = target;
  const keys = data.map(({ secretKey }) => secretKey);
  const twice = deletionPolicy === "Retain" ? keys.filter((key, index) => keys.indexOf(key) !== index) : [];
  return [
    deletionPolicy === "Delete" &&
      !["Owner", "Orphan"].includes(creationPolicy) &&
      "deletionPolicy=Delete must not be used when the controller doesn't own the secret. Please set creationPolicy=Owner",
    data.length + dataFrom.length === 0 && "either data or dataFrom should be specified",
    ...twice.map((key) => `duplicate secretKey found: ${key}`),
  ].filter((problem) => problem !== false);
}

/** A deletion comes with no object, and is always allowed. */
function validate({ object }: AdmissionRequest<ExternalSecret | null>): AdmissionResult {
  const message = object && problemsOf(object).join("\n");
  return message ? { denial: { code: 403, reason: "Forbidden", message } } : {};
}

export const EXTERNAL_SECRETS_REVIEWERS: Reviewers = new Map([
  ["/validate-external-secrets-io-v1-externalsecret", validate],
]);
