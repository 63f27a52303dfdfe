// Says whether a device is running, for the whole process, and locks its tables.
import { OffloadError, toOffloadError } from '../base/errors.js';
import { nativeDevices } from '../native/devices.js';
import { DeviceHeader, Phase } from '../native/layouts/device.js';
import { heap, refreshHeap } from '../shared/heap.js';
import { Store } from '../shared/store.js';

export const storeNameOf = (device: number): string => `device ${device}`;

export class DeviceState {
  readonly id: string;
  readonly handle: number;
  /** The device's tables. Their generation is the epoch in which they were filled. */
  readonly store: Store;
  /**
   * The index of a word that is set while the tables belong to a running device. The usual call
   * then needs to check nothing else.
   */
  readonly #isOpen: number;
  #loss: OffloadError | undefined;

  constructor(id: string, handle: number) {
    refreshHeap();
    this.id = id;
    this.handle = handle;
    this.store = new Store(storeNameOf(handle));
    this.#isOpen = this.store.claimFields(1);
  }

  get isRunning(): boolean {
    return heap.words[this.handle + DeviceHeader.Phase] === Phase.Running;
  }

  get isStopping(): boolean {
    return heap.words[this.handle + DeviceHeader.Phase] === Phase.Stopping;
  }

  /** The number of times that the device has started. */
  get epoch(): number {
    return heap.words[this.handle + DeviceHeader.Epoch];
  }

  /** The number of shutdowns that have begun. */
  get shutdowns(): number {
    return heap.words[this.handle + DeviceHeader.Shutdowns];
  }

  /** Whether the program has read the address of any live array. */
  get hasExposedBlocks(): boolean {
    return heap.words[this.handle + DeviceHeader.ExposedBlocks] !== 0;
  }

  get firstRing(): number {
    return heap.words[this.handle + DeviceHeader.FirstRing];
  }

  get lost(): OffloadError | undefined {
    if (heap.words[this.handle + DeviceHeader.Lost] === 0) return undefined;
    return (this.#loss ??= toOffloadError(nativeDevices.lossCause(this.handle)));
  }

  /** The error that a call fails with once the device is lost. */
  lossError(): OffloadError | undefined {
    const cause = this.lost;
    if (cause === undefined) return undefined;
    return new OffloadError(
      'ERR_DEVICE_LOST',
      `${this.id} cannot be used again until the process restarts, after this fault: ${cause.message}`,
      { cause },
    );
  }

  /**
   * Takes the lock. The caller must call `store.unlock` whatever happens. Returns false if the
   * device is not running, and so has no mappings or memory.
   */
  lock(): boolean {
    this.store.lockUnopened();
    if (heap.words[this.#isOpen] === 0 && !this.#reopen()) return false;
    this.store.open();
    return true;
  }

  /** Runs `body` under the lock and commits, or else returns undefined if the device is not running. */
  ifRunning<T>(body: () => T): T | undefined {
    try {
      if (!this.lock()) return undefined;
      const result = body();
      this.store.commit();
      return result;
    } finally {
      this.store.unlock();
    }
  }

  /**
   * Returns false if the device was not running. The addon finishes the shutdown, even if this
   * thread dies.
   */
  beginShutdown(): boolean {
    const began = this.ifRunning(() => {
      heap.words[this.#isOpen] = 0;
      nativeDevices.beginShutdown(this.handle);
      this.store.kept.clear();
      return true;
    });
    return began ?? false;
  }

  #reopen(): boolean {
    if (Atomics.load(heap.words, this.handle + DeviceHeader.Phase) !== Phase.Running) {
      this.store.kept.clear();
      return false;
    }
    // The tables are cleared at the next start. During a shutdown, the commands that are still
    // running write to these records.
    if (this.store.generation !== this.epoch) this.store.clear(this.epoch);
    heap.words[this.#isOpen] = 1;
    return true;
  }
}
