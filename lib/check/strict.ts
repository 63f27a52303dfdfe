// Under OFFLOAD_CHECK=strict, any mistake fails the process, and the test run that it is part of.
import { OffloadError } from '../base/errors.js';
import { nativeCheck } from '../native/check.js';
import { nodeThreadId } from '../shared/thread.js';

/** The variables by which a test's own worker can tell that it runs under vitest or Jest. */
const RUNNER_VARIABLES = ['VITEST', 'JEST_WORKER_ID'];

/**
 * Test runners ignore their children's exit status, but listen for uncaught errors. In a worker,
 * such an error goes to the test that started it. Anywhere else it would only cut the program short.
 */
function isUncaughtErrorHeard(): boolean {
  if (process.listenerCount('uncaughtException') > 0) return true;
  return nodeThreadId !== 0 && RUNNER_VARIABLES.some((name) => name in process.env);
}

export function failFor(description: string): void {
  nativeCheck.failProcess();
  const error = new OffloadError('ERR_CHECK_FAILED', description);
  process.nextTick(() => {
    if (isUncaughtErrorHeard()) throw error;
  });
}

/** Only the main thread's status is the process's. The addon has the last word on it. */
export function settleExitStatus(): void {
  const status = Number(process.exitCode ?? 0);
  if (nodeThreadId === 0 && nativeCheck.noteExitStatus(status) && status === 0)
    process.exitCode = 1;
}
