import * as z from "zod";
import { LEAST_DAILY_CAP_GB, LONGEST_EMAIL } from "../../model/monitoring";
import * as is from "./values";
import { optional } from "./values";

const email = is
  .formatted(/^[-\w.!#$%&'*+/=?^`{|}~]+@[-a-zA-Z\d]+(\.[-a-zA-Z\d]+)+$/, "an email address", "write it as name@domain")
  .max(LONGEST_EMAIL, is.problem(`is longer than Azure's ${LONGEST_EMAIL} characters`, "use a shorter alias"));

const NOT_A_CAP = [
  `a number of gigabytes from ${LEAST_DAILY_CAP_GB}`,
  "write it with no unit, such as 5 or 0.5, or as null to have no cap",
] as const;

const gigabytes = is
  .formatted(/^(\d{1,9}(\.\d+)?|\.\d+)$/, ...NOT_A_CAP)
  .transform(Number)
  .refine((amount) => amount >= LEAST_DAILY_CAP_GB, is.problem(`is not ${NOT_A_CAP[0]}`, NOT_A_CAP[1]))
  // The reader takes only whole numbers as numbers, so this one is read as text.
  .meta({ type: "number", pattern: undefined, minimum: LEAST_DAILY_CAP_GB });

export const alerts = z.strictObject({
  email: is.filledList(email).describe("The addresses that are told when an alert fires, and when it is resolved."),
});

export const logs = z.strictObject({
  dailyCapGb: optional(
    gigabytes,
    "The most gigabytes of logs to ingest in a day. Further logs are lost, including the audit log. Default: no cap.",
  ),
  audit: optional(is.flag, "Keeps the Kubernetes audit log, without its reads, in the table `AKSAuditAdmin`.", false),
});
