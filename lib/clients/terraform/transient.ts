import type { Environment } from "../../model/environment";
import { adviceFor } from "./advice";

interface Transient {
  readonly cause: string;
  /** For how many seconds, from its first sighting, it is worth trying again. */
  readonly retrySeconds: number;
}

const MINUTE = 60;
const NO_CLUSTER_ROLE = /is forbidden: User .* cannot (?!.*automatic-authz)/;

/** Why the same request may well succeed later; undefined when waiting will not help. */
export function transientCause(
  message: string,
  gate: Pick<Environment["gate"], "accessTimeout">,
): Transient | undefined {
  // An error with advice needs a person, whatever status it came with. Only a missing role may yet arrive by itself.
  if (adviceFor(message) && !NO_CLUSTER_ROLE.test(message)) return undefined;
  const causes: readonly (readonly [RegExp, cause: string, patience: number])[] = [
    [
      /PolicyAssignmentNotFound|policy assignment .*(not found|not be found|does not exist)/i,
      "AKS has not assigned its Safeguards policy yet",
      20 * MINUTE,
    ],
    [/PrincipalNotFound/, "a new principal has not reached every part of Entra yet", 10 * MINUTE],
    [
      // azurerm drops the detail that says InvalidOutputTable, and prints only the error around it.
      /InvalidOutputTable|Rule Name: "dcr-.*InvalidPayload: Data collection rule is invalid/s,
      "the new Log Analytics workspace may not have its tables yet",
      5 * MINUTE,
    ],
    [
      /AnotherOperationInProgress|AKSOperationPreempted|EtagMismatch|DeploymentActive|OperationNotAllowed.*in.progress/is,
      "an earlier operation on the cluster is still in progress",
      45 * MINUTE,
    ],
    [
      /TooManyRequests|RequestsThrottled|(status |StatusCode=)429|too many requests/,
      "requests are throttled",
      10 * MINUTE,
    ],
    [
      /(status |StatusCode=)5\d\d|InternalServerError|ServiceUnavailable|(Gateway|Server)Timeout|BadGateway|RetryableError/,
      "Azure answered with a server error",
      5 * MINUTE,
    ],
    [
      NO_CLUSTER_ROLE,
      "the caller's role has not reached the cluster yet, or `access.clusterAdmins` gives them none",
      gate.accessTimeout,
    ],
    [/failed calling webhook/, "an admission webhook does not answer", 2 * MINUTE],
    [
      /connection (refused|reset|lost)|ECONN(REFUSED|RESET)|socket hang up|(i\/o|TLS handshake) timeout|: (unexpected )?EOF|GOAWAY|unable to handle the request|apiserver (not ready|is shutting down)|etcdserver: /,
      "the connection was lost",
      2 * MINUTE,
    ],
    [/^Helm could not read /, "the API server did not answer while Terraform was planning", 2 * MINUTE],
    // When a failed upgrade is undone in the file, the provider applies that well, and then disowns its own plan.
    [/inconsistent result after apply.*helm_release.*\.metadata/s, "Helm has fixed a failed release", MINUTE],
    [/^Saved plan is stale/, "the state changed after the plan was made", MINUTE],
  ];
  const found = causes.find(([pattern]) => pattern.test(message));
  return found && { cause: found[1], retrySeconds: found[2] };
}
