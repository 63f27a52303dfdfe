// What the profiler knows of one host buffer. It goes when the buffer is collected.
import { BoundedMap } from './bounded-map.js';
import type { DeviceMemory, Transfer } from './device-memory.js';
import { overlap, type Range } from './host-bytes.js';

const MOST_RANGES = 4096;
const MOST_PENDING_COMPARED = 32;

/** Host bytes that one device copies. */
export interface HostRange extends Range {
  readonly key: string;
}

export interface RangeHistory {
  transfer?: Transfer;
  memory?: DeviceMemory;
}

export class HostHistory {
  readonly #ranges: BoundedMap<string, RangeHistory>;
  /** The latest unfinished download to each range. */
  readonly #pending = new Map<string, { range: Range; download: Transfer }>();

  constructor(onForgotten: (count: number) => void) {
    this.#ranges = new BoundedMap(MOST_RANGES, onForgotten);
  }

  of({ key }: HostRange): RangeHistory {
    let history = this.#ranges.get(key);
    if (history === undefined) this.#ranges.set(key, (history = {}));
    return history;
  }

  pendingDownload({ key }: HostRange): Transfer | undefined {
    return this.#pending.get(key)?.download;
  }

  /** A download to some other range may be changing these bytes. */
  isDisturbed(range: HostRange): boolean {
    if (this.#pending.size > MOST_PENDING_COMPARED) return true;
    for (const [key, other] of this.#pending) {
      if (key !== range.key && overlap(range, other.range)) return true;
    }
    return false;
  }

  /** Whether the bytes are now what a transfer would find. */
  isSettled(range: HostRange): boolean {
    return !this.#pending.has(range.key) && !this.isDisturbed(range);
  }

  beginDownload(range: HostRange, download: Transfer): void {
    this.#pending.set(range.key, { range, download });
  }

  endDownload(range: HostRange, download: Transfer): void {
    if (this.pendingDownload(range) === download) this.#pending.delete(range.key);
  }
}
