// This thread's identity among all those that have loaded the package.
import { nativeThreads } from '../native/threads.js';

let collected: ((id: number) => void) | undefined;

/** Never zero, and never reused. */
export const thisThread = nativeThreads.attachThread((id) => collected?.(id));

/** As worker_threads counts: a lower one is older. That module is slow to load outside a worker. */
export const nodeThreadId = nativeThreads.isMainThread()
  ? 0
  : process.getBuiltinModule('node:worker_threads').threadId;

/** Hears of each buffer from wrapHost that the garbage collector has taken. */
export function onBufferCollected(listener: (id: number) => void): void {
  collected = listener;
}

if (nodeThreadId === 0) {
  process.on('exit', () => {
    nativeThreads.markProcessExiting();
  });
}
