// Device memory that a user allocates and frees.
import { OffloadError } from '../base/errors.js';
import { Contents, placeIn, sizeClassOfBlock, usersOf } from '../memory/block.js';
import type { MemoryUser } from '../memory/driver-allocator.js';
import { bytesOfClass } from '../memory/size-classes.js';
import { nativeMemory, type Watch } from '../native/memory.js';
import { words } from '../shared/heap.js';
import { AllocationField, Kind } from '../shared/record-layouts.js';
import { isLive, serialOf } from '../shared/records.js';
import { destroyText, readText, storeText } from '../shared/text.js';
import { traced } from '../tools/operations.js';
import { isObserved } from '../tools/tools.js';
import type { Retry } from '../transactions/retry.js';
import type { Transactions } from '../transactions/transactions.js';
import { checkLive, type DeviceBuffer, type OwningDevice, type Span } from './device-array.js';
import { collectGarbage } from './garbage.js';
import type { Request } from './request.js';

/** What freeing needs. It has no reference to the buffer, which could then never be collected. */
interface AllocationInfo {
  readonly record: number;
  readonly serial: number;
  readonly address: number;
  readonly bytes: number;
  readonly name: string | undefined;
}

export class Allocations {
  readonly #owner: OwningDevice;
  readonly #transactions: Transactions;
  /** The allocations not yet freed, each with a weak reference to its buffer. */
  readonly #watched = new Map<AllocationInfo, Watch>();
  readonly #infos = new WeakMap<DeviceBuffer, AllocationInfo>();
  readonly #finalizers = new FinalizationRegistry<AllocationInfo>((info) => {
    this.#watched.delete(info);
    this.#free(info);
  });

  constructor(owner: OwningDevice) {
    this.#owner = owner;
    this.#transactions = owner.transactions;
    this.#transactions.state.store.onOwnerEnded(Kind.Allocation, (record) => {
      this.#destroy(record);
    });
    this.#transactions.allocator.userLists.push(() => this.#list());
    this.#transactions.allocator.freeGarbage = (): boolean => this.#freeGarbage();
  }

  /** `ring` is the queue most likely to use it first. */
  allocate({ arrayClass, bytes, zero, name }: Request, ring: number): Span {
    const { device, state, pool, observer } = this.#transactions;
    const { store } = state;
    let [record, serial, block, address] = [0, 0, 0, 0];
    const take = (): Retry | undefined => {
      if (bytes !== 0) {
        block = pool.take(bytes, ring);
        if (block === 0) return this.#transactions.afterAllocating([bytes], ring);
        pool.setContents(block, zero ? Contents.ToBeZeroed : Contents.Arbitrary);
        address = placeIn(block, bytes);
      }
      record = store.records.create(Kind.Allocation, store.threadRecord);
      serial = serialOf(record);
      words[record + AllocationField.Block] = block;
      words[record + AllocationField.Name] = storeText(store.records, name);
      if (isObserved()) {
        const details = { deviceAddress: BigInt(address), memoryId: block || undefined };
        observer.noteAllocated(observer.note('allocate', details), !zero);
      }
      return undefined;
    };
    traced(
      'allocate',
      device,
      () => ({ name, bytes }),
      () => {
        void this.#transactions.run(undefined, 0, take, undefined);
      },
    );
    const owner = this.#owner;
    const buffer = { owner, record, serial, block, bytes, isMapping: false, name, isFreed: false };
    const info = { record, serial, address, bytes, name };
    this.#infos.set(buffer, info);
    this.#watched.set(info, nativeMemory.watchObject(buffer));
    this.#finalizers.register(buffer, info, info);
    nativeMemory.adjustExternalMemory(bytes);
    return { buffer, arrayClass, address, bytes, isSubarray: false };
  }

  /** Makes the array stale at once, and returns the function that frees its memory. */
  beginFree(span: Span): () => void {
    const { buffer } = span;
    checkLive(span);
    if (buffer.isMapping) throw inUse('the device copy of a mapping. End that with exitData');
    if (span.isSubarray) {
      throw new OffloadError(
        'ERR_INVALID_ARGUMENT',
        'A subarray cannot be freed. Free the whole array that it is part of.',
      );
    }
    if (this.#isAssociated(buffer)) throw inUse('associated with a view. Call disassociate first');
    buffer.isFreed = true;
    const info = this.#infos.get(buffer) as AllocationInfo;
    this.#stopWatching(info);
    return () => {
      this.#free(info);
    };
  }

  #stopWatching(info: AllocationInfo): void {
    this.#finalizers.unregister(info);
    this.#watched.delete(info);
  }

  /**
   * Frees unreachable arrays now. Finalizers run only between turns of the event loop, which is too
   * late for a call that needs the memory.
   */
  #freeGarbage(): boolean {
    if (this.#watched.size === 0) return false;
    collectGarbage();
    let hasFreed = false;
    for (const [info, watch] of this.#watched) {
      if (!nativeMemory.isCollected(watch)) continue;
      this.#stopWatching(info);
      this.#free(info);
      hasFreed = true;
    }
    return hasFreed;
  }

  #isAssociated({ record, serial, block }: DeviceBuffer): boolean {
    const isShared = (): boolean => isLive(record, serial) && block !== 0 && usersOf(block) > 1;
    return this.#transactions.state.ifRunning(isShared) ?? false;
  }

  #free({ record, serial, address, bytes, name }: AllocationInfo): void {
    const { device, state } = this.#transactions;
    nativeMemory.adjustExternalMemory(-bytes);
    traced(
      'free',
      device,
      () => ({ name, bytes, deviceAddress: BigInt(address) }),
      (operation) => {
        state.ifRunning(() => {
          if (!isLive(record, serial)) return;
          if (operation) operation.memoryId = words[record + AllocationField.Block] || undefined;
          this.#destroy(record);
        });
      },
    );
  }

  #destroy(record: number): void {
    const { records } = this.#transactions.state.store;
    const block = words[record + AllocationField.Block];
    if (block !== 0) this.#transactions.pool.release(block);
    destroyText(records, words[record + AllocationField.Name]);
    records.destroy(record);
  }

  #list(): MemoryUser[] {
    const users: MemoryUser[] = [];
    this.#transactions.state.store.records.forEach((record, kind) => {
      const block = words[record + AllocationField.Block];
      if (kind !== Kind.Allocation || block === 0) return;
      const bytes = bytesOfClass(sizeClassOfBlock(block));
      const describe = (): string => {
        const name = readText(words[record + AllocationField.Name]);
        return `${name === undefined ? 'an allocation' : `"${name}"`} (${bytes} bytes)`;
      };
      users.push({ bytes, describe });
    });
    return users;
  }
}

function inUse(what: string): OffloadError {
  return new OffloadError('ERR_IN_USE', `This device array cannot be freed: it is ${what}.`);
}
