import type { CrdFolders } from "./cluster/crds";
import type { ExistingCluster } from "./existing/cluster";
import type { Fault } from "./faults/catalogue";

export interface SandboxOptions {
  /** What Safeguards does about missing probes. @default "deny", so that the exemption matters */
  readonly probes?: "deny" | "warn";
  /** How Safeguards refuses. @default "webhook" */
  readonly admission?: "webhook" | "vap";
  /** Folders of upstream CRDs. @default minimal ones that accept any field */
  readonly crds?: CrdFolders;
  /** A folder of unpacked charts, each served in place of the stand-in of its name. @default none */
  readonly charts?: string;
  /** Seconds from a pod's start until it is ready. @default almost none */
  readonly readyAfter?: number;
  /** Armed from the start. @default none */
  readonly fault?: readonly Fault[];
  /** Serve the state storage that environment files name. @default state is local */
  readonly remoteState?: boolean;
  /** Begin with a cluster that somebody else made. `true` gives the one that a file names, or one as az leaves it. @default Azure is empty */
  readonly existingCluster?: boolean | ExistingCluster;
  /** Take a restore that finds no backup here to read one from before the sandbox. @default it fails */
  readonly earlierBackups?: boolean;
  /** Make up a value that a vault lacks. @default reading it fails */
  readonly madeUpValues?: boolean;
  /** Take the project's files as pushed to its repository. @default only its commits are */
  readonly workingTree?: boolean;
}
