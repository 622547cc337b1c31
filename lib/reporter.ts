import type { ExitCode } from "./errors";

/** Whatever has something to tell is handed one of these. Only `lib/cli` prints. */
export interface Reporter {
  /** For a person. */
  say(text: string): void;
  /** What a command produces, which a program may read. */
  output(text: string): void;
  /** Tells of an error, and returns the exit code that it calls for. */
  fail(error: unknown): ExitCode;
}

/** Something that is under way. */
export interface Activity {
  /** Its latest word on how it is going. */
  note?: string;
  /** Returns the seconds that it took. */
  end(): number;
}

/** A reporter for a long run. */
export interface Progress extends Reporter {
  /** Whether what is under way is shown in place, as on a terminal. */
  readonly redraws: boolean;
  /** An event, stamped with the time since the run began. */
  line(text: string): void;
  begin(title: string): Activity;
  /** Makes room for a program that prints by itself. */
  aside<Result>(write: () => Result): Result;
  /** Shows the text and asks. Environments that run together take turns, and nothing scrolls a question away. */
  confirm(text: string, question: string, signal: AbortSignal): Promise<boolean>;
}
