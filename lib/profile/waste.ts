// Follows one thread's operations, and reports those that the program could do without. It reports
// nothing when it cannot be sure of the bytes.
import { ALGORITHM_SCRATCH } from '../diagnostics/algorithm-names.js';
import { fingerprint } from '../diagnostics/fingerprint.js';
import { bytesFrom, hostOf } from '../diagnostics/host-bytes.js';
import { labelOf } from '../diagnostics/labels.js';
import { deviceRangeOf, EVERYTHING } from '../diagnostics/ranges.js';
import { SyncIntervals } from '../diagnostics/sync-intervals.js';
import { UseCounts } from '../diagnostics/use-counts.js';
import { tableUploads } from '../launch/tables.js';
import type { Operation, View } from '../types.js';
import { BoundedMap } from './bounded-map.js';
import { Cost } from './cost.js';
import { type Counters, Total } from './counters.js';
import { DeviceMemory, type Transfer } from './device-memory.js';
import { HostHistory, type HostRange } from './host-history.js';
import {
  judgeDownload,
  judgeDownloadedBytes,
  judgeNewArray,
  judgeUpload,
  lastIfUnchanged,
} from './judge.js';

const MOST_MEMORIES = 16_384;
const MOST_SITES = 4096;

/** Takes an operation's time on the device, in nanoseconds. */
export type OnComplete = (nanoseconds: number) => void;

const siteKeyOf = ({ device, site = '', bytes = 0 }: Operation): string =>
  `${device.id} ${bytes} ${site}`;

export class WasteFinder {
  readonly intervals = new SyncIntervals();
  /** The kernel of the current launch. Its parameters give names to unnamed arrays. */
  kernel: Operation | undefined;
  readonly #counters: Counters;
  readonly #uses = new UseCounts('profile');
  readonly #onForgotten = (count: number): void => {
    this.#counters.addToTotal(Total.Forgotten, count);
  };
  readonly #memories = new BoundedMap<number, DeviceMemory>(MOST_MEMORIES, this.#onForgotten);
  readonly #uploadsBySite = new BoundedMap<string, Transfer>(MOST_SITES, this.#onForgotten);
  readonly #allocationsBySite = new BoundedMap<string, DeviceMemory>(MOST_SITES, this.#onForgotten);
  readonly #hosts = new WeakMap<ArrayBufferLike, HostHistory>();
  /** The current call's transfers, each with a hash of the host's bytes just before it. */
  #hashed: { readonly operation: Operation; readonly before: number }[] = [];

  constructor(counters: Counters) {
    this.#counters = counters;
  }

  /**
   * Hashes the host's bytes. It runs under the lock, since the call's own download may overwrite
   * them as soon as the lock is released.
   */
  beforeTransfer(operation: Operation): void {
    const { kind, view, bytes = 0, strided, memoryId = 0 } = operation;
    if (view === undefined || strided) return;
    const host = this.#hostRangeOf(operation, view);
    const last = host.lastTransfer;
    const mayRepeat = last?.isCurrent && last.memory === this.#memories.get(memoryId);
    if ((kind === 'upload' || mayRepeat) && host.isSettled) {
      this.#hashed.push({ operation, before: fingerprint(bytesFrom(view, bytes)) });
    }
  }

  /** Runs when the outermost call has ended. */
  endCall(): void {
    this.kernel = undefined;
    if (this.#hashed.length !== 0) this.#hashed = [];
  }

  /**
   * Follows one operation. `call` is the user's call: either the operation itself, or its parent.
   */
  see(operation: Operation, call: Operation): OnComplete | undefined {
    const { kind, memoryId, sourceMemoryId, site } = operation;
    if (kind === 'kernel') this.#kernel(operation);
    if (kind === 'enterData') this.#enter(operation);
    if (memoryId === undefined) return undefined;
    if (kind === 'allocate') {
      this.#allocate(operation, memoryId);
      return undefined;
    }
    if (kind === 'free') {
      this.#free(memoryId);
      return undefined;
    }
    const memory = this.#use(memoryId);
    if (kind === 'upload' || kind === 'download') return this.#transfer(operation, call, memory);
    if (sourceMemoryId !== undefined) this.#use(sourceMemoryId).read(EVERYTHING);
    memory.write(deviceRangeOf(operation), site);
    // A fill inside another call zeroes new memory, so its time counts towards that allocation.
    return operation === call ? undefined : (time) => memory.cost?.addTime(time);
  }

  expose(memoryId: number): void {
    if (memoryId !== 0) this.#use(memoryId).expose();
  }

  /** Runs as the thread ends, and reports the memory and the uploads that it never used. */
  finish(): void {
    for (const [id, memory] of this.#memories) {
      if (!memory.isFreed && this.#uses.isCurrent(id, memory)) memory.free();
    }
    this.#memories.clear();
  }

  #use(memoryId: number): DeviceMemory {
    let memory = this.#memories.get(memoryId);
    // Freed memory keeps its entry until the pool reuses its id, which is usually soon.
    if (memory?.isFreed !== false) this.#memories.set(memoryId, (memory = new DeviceMemory()));
    if (!this.#uses.noteUse(memoryId, memory)) memory.loseTrack();
    return memory;
  }

  #hostRangeOf({ device, bytes = 0, strided }: Operation, view: View): HostRange {
    const { buffer, byteOffset } = hostOf(view);
    let history = this.#hosts.get(buffer);
    if (!history) this.#hosts.set(buffer, (history = new HostHistory(this.#onForgotten)));
    if (strided) return history.range('strided', byteOffset, strided.runs * strided.step);
    return history.range(device.id, byteOffset, bytes);
  }

  #costOf(operation: Operation): Cost {
    const { site, bytes = 0 } = operation;
    return new Cost(this.#counters, site, labelOf(operation, this.kernel), bytes);
  }

  #allocate(operation: Operation, memoryId: number): void {
    const cost = this.#costOf(operation);
    const memory = new DeviceMemory(cost);
    this.#uses.noteUse(memoryId, memory);
    this.#memories.get(memoryId)?.loseTrack();
    this.#memories.set(memoryId, memory);
    if (operation.name === ALGORITHM_SCRATCH) return;
    if (operation.view === undefined) {
      const key = siteKeyOf(operation);
      if (this.#allocationsBySite.get(key)?.isFreed) cost.markWasted('allocatedAgain');
      this.#allocationsBySite.set(key, memory);
      return;
    }
    const host = this.#hostRangeOf(operation, operation.view);
    if (host.lastMemory?.isFreed) cost.markWasted('mappedAgain', host.lastMemory.cost?.site);
    host.lastMemory = memory;
  }

  #free(memoryId: number): void {
    if (this.#memories.has(memoryId)) this.#use(memoryId).free();
    else this.#uses.noteUse(memoryId, new DeviceMemory());
  }

  /**
   * Counts a new reference as a use. It keeps the memory for this thread, even if the thread that
   * uploaded it ends.
   */
  #enter({ clauses = [] }: Operation): void {
    for (const { memoryId } of clauses) if (memoryId !== undefined) this.#use(memoryId);
  }

  #kernel({ arrays = [], globals = [], site }: Operation): void {
    for (const array of arrays) {
      const memory = this.#use(array.memoryId);
      const range = deviceRangeOf(array);
      memory.read(range);
      if (!array.readOnly) memory.write(range, site);
    }
    for (const memoryId of globals) this.#use(memoryId).loseTrack();
  }

  #transfer(operation: Operation, call: Operation, memory: DeviceMemory): OnComplete | undefined {
    const { view, strided, site } = operation;
    const isDownload = operation.kind === 'download';
    const range = deviceRangeOf(operation);
    // These transfers use the runtime's own buffers, so they have no host history.
    if (view === undefined || call.kind === 'fill' || call.kind === 'deviceCopy') {
      if (isDownload) memory.read(range);
      else memory.write(range, site);
      return undefined;
    }
    const transfer: Transfer = {
      start: range.start,
      end: range.end,
      isDownload,
      cost: this.#costOf(operation),
      memory,
      callId: call.id,
      interval: this.intervals.current(),
      fingerprint: undefined,
      isCurrent: false,
      isUnread: !isDownload,
    };
    const host = this.#hostRangeOf(operation, view);
    if (!isDownload) host.noteUpload();
    if (strided) return followStrided(transfer, host);

    const before = this.#hashed.find((entry) => entry.operation === operation)?.before;
    const same = lastIfUnchanged(host, transfer, before);
    if (isDownload) return followDownload(transfer, host, view, same);
    transfer.fingerprint = before;
    // A launch makes the array for its objects itself, so the program could not map that once.
    if (host.lastTransfer === undefined && !tableUploads.has(view)) {
      const key = siteKeyOf(operation);
      judgeNewArray(transfer, this.#uploadsBySite.get(key));
      this.#uploadsBySite.set(key, transfer);
    }
    host.lastTransfer = judgeUpload(transfer, same);
    return (time) => {
      transfer.cost.addTime(time);
    };
  }
}

/**
 * A strided transfer is never reported as waste, and the profiler forgets what the memory holds.
 */
function followStrided(transfer: Transfer, host: HostRange): OnComplete {
  transfer.memory.loseTrack();
  if (transfer.isDownload) host.beginDownload(transfer);
  return () => {
    host.endDownload(transfer);
  };
}

function followDownload(
  download: Transfer,
  host: HostRange,
  view: View,
  same?: Transfer,
): OnComplete {
  const last = host.lastTransfer;
  judgeDownload(download, host, same);
  host.lastTransfer = download;
  host.beginDownload(download);
  return (time) => {
    download.cost.addTime(time);
    host.endDownload(download);
    if (!host.isSettled) return;
    download.fingerprint = fingerprint(bytesFrom(view, download.cost.bytes));
    if (last?.memory === download.memory) judgeDownloadedBytes(download, last);
  };
}
