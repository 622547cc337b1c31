export const ExitCode = { done: 0, failed: 1, someFailed: 2, badInput: 3, timedOut: 4 } as const;
export type ExitCode = (typeof ExitCode)[keyof typeof ExitCode];

export interface Explanation {
  /** One line each: what was seen, and the likely cause. */
  readonly details?: readonly string[];
  /** What to do about it. */
  readonly next?: string | readonly string[];
}

export function linesOf({ details = [], next = [] }: Explanation): string[] {
  return [...details, ...[next].flat().map((step) => `next: ${step}`)];
}

/** A failure that the reader can act on. Programs read its fields; `message` is for people. */
export class DrydockError extends Error {
  readonly details: readonly string[];
  readonly next: readonly string[];

  /** @param explanation Several, if there are several causes that each have their own next step. */
  constructor(
    readonly summary: string,
    readonly explanation: Explanation | readonly Explanation[] = {},
    readonly exitCode: ExitCode = ExitCode.failed,
  ) {
    const parts = [explanation].flat();
    super([summary, ...parts.flatMap(linesOf)].join("\n  "));
    this.details = parts.flatMap(({ details = [] }) => details);
    this.next = parts.flatMap(({ next = [] }) => next);
  }

  /** Any error, with those fields. */
  static from(error: Error): DrydockError {
    return error instanceof DrydockError ? error : new DrydockError(error.message);
  }
}

/** A mistake in a file, a flag or a construct's props. */
export class UserError extends DrydockError {
  override readonly exitCode = ExitCode.badInput;
}
