// This thread's identity among all those that have loaded the package.
import { nativeThreads } from '../native/threads.js';

const { isMainThread, threadId } = process.getBuiltinModule('node:worker_threads');

let collected: ((id: number) => void) | undefined;

/** Never zero, and never reused. */
export const thisThread = nativeThreads.attachThread((id) => collected?.(id));

/** As worker_threads counts: a lower one is older. */
export const nodeThreadId: number = threadId;

/** Hears of each buffer from wrapHost that the garbage collector has taken. */
export function onBufferCollected(listener: (id: number) => void): void {
  collected = listener;
}

if (isMainThread) {
  process.on('exit', () => {
    nativeThreads.markProcessExiting();
  });
}
