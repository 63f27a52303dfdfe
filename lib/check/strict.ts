// Under OFFLOAD_CHECK=strict, any mistake fails the process, and the test run that it is part of.
import { OffloadError } from '../base/errors.js';
import { nativeCheck } from '../native/check.js';
import { nodeThreadId } from '../shared/thread.js';

/** The variables by which a test's own worker can tell that it runs under a test runner. */
const RUNNER_VARIABLES = ['VITEST', 'JEST_WORKER_ID', 'NODE_TEST_CONTEXT'];

const isWorkerOfTest = (): boolean =>
  nodeThreadId !== 0 && RUNNER_VARIABLES.some((name) => name in process.env);

/**
 * Test runners ignore their children's exit status, but listen for uncaught errors. In a worker,
 * such an error goes to the test that started it. Anywhere else it would only cut the program short.
 */
export function failFor(description: string): void {
  nativeCheck.failProcess();
  const error = new OffloadError('ERR_CHECK_FAILED', description);
  // Any later, and a test that never yields to the event loop would be over. Throwing would leave
  // the context from which node:test tells whose error it is.
  queueMicrotask(() => {
    const emitter: NodeJS.EventEmitter = process;
    const isHeard = emitter.emit('uncaughtException', error, 'uncaughtException');
    if (!isHeard && isWorkerOfTest()) throw error;
  });
}

/** Only the main thread's status is the process's. The addon has the last word on it. */
export function settleExitStatus(): void {
  const status = Number(process.exitCode ?? 0);
  if (nodeThreadId === 0 && nativeCheck.noteExitStatus(status) && status === 0)
    process.exitCode = 1;
}
