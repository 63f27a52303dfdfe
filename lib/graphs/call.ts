// One call that a capture has recorded.
import { OffloadError } from '../base/errors.js';
import type { Task } from '../base/task.js';
import type { Completion, Submission } from '../transactions/transactions.js';
import type { Needs } from './needs.js';
import type { ProgramBuilder } from './program.js';

export interface Call {
  /** For errors, such as 'launch of saxpy'. */
  readonly label: string;
  /** A task that `check` must wait for, if any is left. */
  loadingTask?(): Task<void> | undefined;
  /** Refuses a bad call, and notes what a good one needs. It changes nothing. */
  check(needs: Needs): void;
  /** Adds its commands to a program. Its mappings may not be held yet, so it looks them up again. */
  build(builder: ProgramBuilder): void;
  /** Makes it as an ordinary call, so that tools see it as one. */
  issue(submission: Submission): Completion;
}

/** Runs `body`, and says in any error which of the capture's calls it was for. */
export function naming<T>(index: number, label: string, body: () => T): T {
  try {
    return body();
  } catch (cause) {
    if (!(cause instanceof OffloadError)) throw cause;
    const message = `In command ${index + 1} of this capture (${label}): ${cause.message}`;
    throw new OffloadError(cause.code, message, { cause });
  }
}
