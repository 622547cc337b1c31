import type { Cloud } from "../clients/azure/cloud";
import type { Reporter } from "../reporter";

/** What the command line settles once, and hands to every command. */
export interface CommandContext {
  readonly projectDirectory: string;
  readonly cloud: Cloud;
  readonly reporter: Reporter;
}
