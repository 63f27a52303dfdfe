// A lock between threads. Its word names the owner, so it can be taken from one that has died.
// native/runtime/threads.cc has the slow half.
import { LOCK_CONTENDED, LOCK_OWNER_SHIFT } from '../native/layouts/lock-word.js';
import { nativeThreads } from '../native/threads.js';
import { heap } from './heap.js';
import { thisThread } from './thread.js';

const OWNED = thisThread << LOCK_OWNER_SHIFT;

export function lock(word: number): void {
  if (Atomics.compareExchange(heap.words, word, 0, OWNED) === 0) return;
  while (!nativeThreads.lockSlowly(word, thisThread));
}

export function holdsLock(word: number): boolean {
  return (heap.words[word] & ~LOCK_CONTENDED) === OWNED;
}

export function unlock(word: number): void {
  if (Atomics.exchange(heap.words, word, 0) !== OWNED) nativeThreads.wakeLockWaiter(word);
}
