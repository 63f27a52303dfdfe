// Device memory that a user allocates, shares and frees. Each array from allocate or openShared has
// a record of its own, so freeing one leaves the others as they were.
import { OffloadError } from '../base/errors.js';
import { Contents, placeIn, sizeClassOfBlock, usersOf } from '../memory/block.js';
import type { MemoryUser } from '../memory/driver-allocator.js';
import { bytesOfClass } from '../memory/size-classes.js';
import { Mark } from '../native/layouts/block.js';
import { nativeMemory, type Watch } from '../native/memory.js';
import { heap } from '../shared/heap.js';
import { AllocationField, Kind } from '../shared/record-layouts.js';
import { isLive, serialOf } from '../shared/records.js';
import { destroyText, readText, storeText } from '../shared/text.js';
import { traced } from '../tools/operations.js';
import { isObserved, noteExposed } from '../tools/tools.js';
import type { Retry } from '../transactions/retry.js';
import type { Transactions } from '../transactions/transactions.js';
import { isAssociated } from './associations.js';
import {
  type DeviceBuffer,
  isUsable,
  type OwningDevice,
  type Span,
  staleError,
} from './device-array.js';
import { collectGarbage } from './garbage.js';
import type { Request } from './request.js';
import { editedError, type SharedPart } from './shared-array.js';
import { findShare, joinShare, leaveShare, type Memory, newKey, shareOf } from './shares.js';

/** What freeing needs. It has no reference to the buffer, which could then never be collected. */
interface AllocationInfo extends Memory {
  readonly record: number;
  readonly serial: number;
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
    const { device, pool, observer } = this.#transactions;
    let [record, serial, block, address] = [0, 0, 0, 0];
    const take = (): Retry | undefined => {
      if (bytes !== 0) {
        block = pool.take(bytes, ring);
        if (block === 0) return this.#transactions.afterAllocating([bytes], ring);
        pool.setContents(block, zero ? Contents.ToBeZeroed : Contents.Arbitrary);
        address = placeIn(block, bytes);
      }
      record = this.#create(block, name);
      serial = serialOf(record);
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
    const buffer = this.#watch({ record, serial, block, address, bytes, name });
    return { buffer, arrayClass, address, bytes, isSubarray: false };
  }

  /** Lets any thread open the span, for as long as some reference to its memory is left. */
  share({ buffer, arrayClass, address, bytes }: Span): SharedPart {
    const { device, state, pool } = this.#transactions;
    const info = this.#infos.get(buffer);
    if (info === undefined) {
      throw new OffloadError(
        'ERR_INVALID_ARGUMENT',
        'The device copy of a mapping cannot be shared. Share an array from upload or allocate, ' +
          'or map a SharedArrayBuffer and call mapped() in each thread.',
      );
    }
    const loss = state.lossError();
    if (loss) throw loss;
    const key = newKey();
    const id = state.ifRunning(() => {
      if (buffer.isFreed || !isLive(info.record, info.serial)) return undefined;
      if (info.block !== 0) pool.mark(info.block, Mark.Shared);
      return shareOf(state.store, info.record, info, key);
    });
    if (id === undefined) throw staleError(buffer);
    noteExposed(info.block);
    const byteOffset = address - info.address;
    return { ...id, device: device.id, arrayClass, byteOffset, byteLength: bytes };
  }

  /** Takes a new reference to shared memory. It never starts the device, which would then have none. */
  open(part: SharedPart): Span {
    const { device, state, pool } = this.#transactions;
    const { arrayClass, byteOffset, byteLength } = part;
    const join = (): AllocationInfo | undefined => {
      const memory = findShare(state.store, part);
      if (memory === undefined) return undefined;
      if (byteLength > memory.bytes - byteOffset) throw editedError();
      const record = this.#create(memory.block, memory.name);
      joinShare(state.store, record, part.record);
      if (memory.block !== 0) pool.share(memory.block, false);
      return { ...memory, record, serial: serialOf(record) };
    };
    return traced('openShared', device, undefined, (operation) => {
      const loss = state.lossError();
      if (loss) throw loss;
      const info = state.ifRunning(join);
      if (info === undefined) throw endedError(device.id);
      const buffer = this.#watch(info);
      const address = info.address + byteOffset;
      if (operation) {
        operation.name = info.name;
        operation.bytes = byteLength;
        operation.deviceAddress = BigInt(address);
        operation.memoryId = info.block || undefined;
      }
      noteExposed(info.block);
      return { buffer, arrayClass, address, bytes: byteLength, isSubarray: false };
    });
  }

  /**
   * Takes another reference to an allocation, which outlasts its `free`. Returns a buffer that has
   * it, and the function that releases it.
   */
  retain(buffer: DeviceBuffer): [DeviceBuffer, () => void] {
    const { state, pool } = this.#transactions;
    const { block, name } = buffer;
    const loss = state.lossError();
    if (loss) throw loss;
    const reference = state.ifRunning(() => {
      if (buffer.isFreed || !isLive(buffer.record, buffer.serial)) return undefined;
      if (block !== 0) pool.share(block, false);
      const record = this.#create(block, name);
      return { record, serial: serialOf(record) };
    });
    if (reference === undefined) throw staleError(buffer);
    const info = { ...(this.#infos.get(buffer) as AllocationInfo), ...reference };
    return [{ ...buffer, ...reference }, this.#release.bind(this, info)];
  }

  /** Makes the array stale at once, and returns the function that frees its memory. */
  beginFree(span: Span): () => void {
    const { buffer } = span;
    if (!isUsable(buffer)) {
      this.#forgetStale(buffer);
      throw staleError(buffer);
    }
    if (buffer.isMapping) throw inUse('the device copy of a mapping. End that with exitData');
    if (span.isSubarray) {
      throw new OffloadError(
        'ERR_INVALID_ARGUMENT',
        'A subarray or a view cannot be freed. Free the array that it was made from.',
      );
    }
    if (isAssociated(buffer)) throw inUse('associated with a view. Call disassociate first');
    buffer.isFreed = true;
    const info = this.#infos.get(buffer) as AllocationInfo;
    this.#stopWatching(info);
    return () => {
      this.#free(info);
    };
  }

  /**
   * For a free that must wait behind deferred calls. They keep the memory, but openShared must not
   * find it through this array any more.
   */
  withdraw({ buffer: { record, serial } }: Span): void {
    const { state } = this.#transactions;
    state.ifRunning(() => {
      if (isLive(record, serial)) leaveShare(state.store, record);
    });
  }

  /** Frees an array that its user never got. */
  discard({ buffer }: Span): void {
    const info = this.#infos.get(buffer) as AllocationInfo;
    this.#stopWatching(info);
    this.#free(info);
  }

  #create(block: number, name: string | undefined): number {
    const { records, threadRecord } = this.#transactions.state.store;
    const record = records.create(Kind.Allocation, threadRecord);
    heap.words[record + AllocationField.Block] = block;
    heap.words[record + AllocationField.Name] = storeText(records, name);
    return record;
  }

  /** Makes the buffer whose collection frees the record. */
  #watch(info: AllocationInfo): DeviceBuffer {
    const { record, serial, block, bytes, name } = info;
    const owner = this.#owner;
    const buffer = { owner, record, serial, block, bytes, isMapping: false, name, isFreed: false };
    this.#infos.set(buffer, info);
    this.#watched.set(info, nativeMemory.watchObject(buffer));
    this.#finalizers.register(buffer, info, info);
    nativeMemory.adjustExternalMemory(bytes);
    return buffer;
  }

  /** A shutdown has taken the memory, so V8 need not count it, nor a finalizer free it. */
  #forgetStale(buffer: DeviceBuffer): void {
    const info = this.#infos.get(buffer);
    if (info === undefined || !this.#watched.has(info)) return;
    this.#stopWatching(info);
    nativeMemory.adjustExternalMemory(-info.bytes);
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

  #free(info: AllocationInfo): void {
    nativeMemory.adjustExternalMemory(-info.bytes);
    this.#release(info);
  }

  #release({ record, serial, block, address, bytes, name }: AllocationInfo): void {
    const { device, state } = this.#transactions;
    traced(
      'free',
      device,
      () => ({ name, bytes, deviceAddress: BigInt(address) }),
      (operation) => {
        state.ifRunning(() => {
          if (!isLive(record, serial)) return;
          if (operation && block !== 0) {
            // A tool must not count memory as freed while another reference keeps it.
            if (usersOf(block) > 1) operation.bytes = 0;
            else operation.memoryId = block;
          }
          this.#destroy(record);
        });
      },
    );
  }

  #destroy(record: number): void {
    const { store } = this.#transactions.state;
    const { records } = store;
    leaveShare(store, record);
    const block = heap.words[record + AllocationField.Block];
    if (block !== 0) this.#transactions.pool.release(block);
    destroyText(records, heap.words[record + AllocationField.Name]);
    records.destroy(record);
  }

  #list(): MemoryUser[] {
    // A shared block has several records, and is listed once.
    const users = new Map<number, MemoryUser>();
    this.#transactions.state.store.records.forEach((record, kind) => {
      const block = heap.words[record + AllocationField.Block];
      if (kind !== Kind.Allocation || block === 0) return;
      const bytes = bytesOfClass(sizeClassOfBlock(block));
      const describe = (): string => {
        const name = readText(heap.words[record + AllocationField.Name]);
        return `${name === undefined ? 'an allocation' : `"${name}"`} (${bytes} bytes)`;
      };
      users.set(block, { bytes, describe });
    });
    return [...users.values()];
  }
}

function endedError(device: string): OffloadError {
  return new OffloadError(
    'ERR_STALE_HANDLE',
    `This shared array is stale: every thread has freed or dropped it, ${device} was shut down, or ` +
      'it is from another process. Keep the array until the other threads have opened it.',
  );
}

function inUse(what: string): OffloadError {
  return new OffloadError('ERR_IN_USE', `This device array cannot be freed: it is ${what}.`);
}
