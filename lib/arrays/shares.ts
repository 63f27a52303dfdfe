// A share lets any thread find an allocation. It counts the Allocation records that lead to it, and
// ends with the last. Each of those belongs to one thread, so a dead thread's are released.
import { heap } from '../shared/heap.js';
import { AllocationField, Kind, ShareField } from '../shared/record-layouts.js';
import { isKind } from '../shared/records.js';
import type { Store } from '../shared/store.js';
import { destroyText, readText, storeText } from '../shared/text.js';

/** The key is random, so it fits no other share: not a later one here, nor another process's. */
export interface ShareId {
  readonly record: number;
  readonly key: string;
}

/** The memory of an allocation. An empty one has no block, and that is zero. */
export interface Memory {
  readonly block: number;
  readonly address: number;
  readonly bytes: number;
  readonly name: string | undefined;
}

const KEY_WORDS = ShareField.Words - ShareField.Key;

/** Call it with no lock held, since the system may make it wait. */
export const newKey = (): Int32Array =>
  process.getBuiltinModule('node:crypto').randomFillSync(new Int32Array(KEY_WORDS));

function keyOf(share: number): string {
  let key = '';
  for (let i = 0; i < KEY_WORDS; i++) {
    key += (heap.words[share + ShareField.Key + i] >>> 0).toString(16).padStart(8, '0');
  }
  return key;
}

// The rest run under the device's lock.

/** The allocation's share. If it has none yet, one is made with that key. */
export function shareOf(
  store: Store,
  allocation: number,
  memory: Memory,
  key: Int32Array,
): ShareId {
  let share = heap.words[allocation + AllocationField.Share];
  if (share === 0) {
    share = store.records.create(Kind.Share);
    heap.doubles[(share + ShareField.Address) >> 1] = memory.address;
    heap.doubles[(share + ShareField.Bytes) >> 1] = memory.bytes;
    heap.words[share + ShareField.Block] = memory.block;
    heap.words[share + ShareField.Name] = storeText(store.records, memory.name);
    heap.words.set(key, share + ShareField.Key);
    joinShare(store, allocation, share);
  }
  return { record: share, key: keyOf(share) };
}

/** Returns undefined if there is no such share. The id may be anything that a user made up. */
export function findShare({ records }: Store, { record, key }: ShareId): Memory | undefined {
  if (!records.has(record) || !isKind(record, Kind.Share) || keyOf(record) !== key)
    return undefined;
  return {
    block: heap.words[record + ShareField.Block],
    address: heap.doubles[(record + ShareField.Address) >> 1],
    bytes: heap.doubles[(record + ShareField.Bytes) >> 1],
    name: readText(heap.words[record + ShareField.Name]),
  };
}

export function joinShare({ log }: Store, allocation: number, share: number): void {
  log.set(allocation + AllocationField.Share, share);
  log.set(share + ShareField.References, heap.words[share + ShareField.References] + 1);
}

/** Does nothing if the allocation has no share. */
export function leaveShare({ log, records }: Store, allocation: number): void {
  const share = heap.words[allocation + AllocationField.Share];
  if (share === 0) return;
  log.set(allocation + AllocationField.Share, 0);
  const left = heap.words[share + ShareField.References] - 1;
  if (left > 0) {
    log.set(share + ShareField.References, left);
    return;
  }
  destroyText(records, heap.words[share + ShareField.Name]);
  records.destroy(share);
}
