import { DrydockError, ExitCode } from "../errors";
import type { Reporter } from "../reporter";

/** Data goes to stdout, and all else to stderr. Only a bug gets a stack trace. */
export const terminal: Reporter = {
  say: (text) => console.error(text),
  output: (text) => console.log(text),
  fail(error) {
    // A full disk or a read-only folder is no bug, and Node's message names the cause and the path.
    const isExpected = error instanceof DrydockError || (error instanceof Error && "syscall" in error);
    console.error(isExpected ? `✗ ${error.message}` : error);
    return error instanceof DrydockError ? error.exitCode : ExitCode.failed;
  },
};
