// Follows one thread's operations, and blames those that the program could do without. Where it
// cannot be sure of the bytes, it blames nothing.
import type { Operation, View } from '../types.js';
import { BoundedMap } from './bounded-map.js';
import { Cost } from './cost.js';
import { DeviceMemory, EVERYTHING, type Transfer } from './device-memory.js';
import { bytesFrom, fingerprint, hostOf, type Range } from './host-bytes.js';
import { HostHistory, type HostRange } from './host-history.js';
import { labelOf } from './labels.js';
import { type Ledger, Total } from './ledger.js';
import { Touches } from './touches.js';
import { Turns } from './turns.js';

const MOST_MEMORIES = 16_384;
const MOST_SITES = 4096;

/** Takes an operation's time on the device, in nanoseconds. */
export type OnComplete = (nanoseconds: number) => void;

function deviceRangeOf({
  deviceAddress,
  bytes = 0,
}: Pick<Operation, 'deviceAddress' | 'bytes'>): Range {
  const start = Number(deviceAddress);
  return { start, end: start + bytes };
}

function hostRangeOf({ device, hostAddress, bytes = 0 }: Operation): HostRange {
  const start = Number(hostAddress);
  return { start, end: start + bytes, key: `${device.id} ${start} ${bytes}` };
}

const siteKeyOf = ({ device, site = '', bytes = 0 }: Operation): string =>
  `${device.id} ${bytes} ${site}`;

export class WasteFinder {
  readonly turns = new Turns();
  /** The kernel of the launch that is open, whose parameters name its arrays. */
  kernel: Operation | undefined;
  readonly #ledger: Ledger;
  readonly #touches = new Touches('profile');
  readonly #onForgotten = (count: number): void => {
    this.#ledger.addToTotal(Total.Forgotten, count);
  };
  readonly #memories = new BoundedMap<number, DeviceMemory>(MOST_MEMORIES, this.#onForgotten);
  readonly #uploadsBySite = new BoundedMap<string, Transfer>(MOST_SITES, this.#onForgotten);
  readonly #allocationsBySite = new BoundedMap<string, DeviceMemory>(MOST_SITES, this.#onForgotten);
  readonly #hosts = new WeakMap<ArrayBufferLike, HostHistory>();
  /** Of the host's bytes just before each transfer. */
  readonly #fingerprints = new WeakMap<Operation, number>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** Under the lock: once that is let go, the call's own download may overwrite the bytes. */
  beforeTransfer(operation: Operation): void {
    const { kind, view, bytes = 0, strided, memoryId = 0 } = operation;
    if (view === undefined || strided) return;
    const [host, range] = [this.#historyOf(view), hostRangeOf(operation)];
    const last = host.of(range).transfer;
    const mayRepeat = last?.isCurrent && last.memory === this.#memories.get(memoryId);
    if ((kind === 'upload' || mayRepeat) && host.isSettled(range)) {
      this.#fingerprints.set(operation, fingerprint(bytesFrom(view, bytes)));
    }
  }

  /** `call` is the user's call that the operation is, or is part of. */
  see(operation: Operation, call: Operation): OnComplete | undefined {
    const { kind, memoryId, sourceMemoryId, site } = operation;
    if (kind === 'kernel') this.#kernel(operation);
    if (memoryId === undefined) return undefined;
    if (kind === 'allocate') {
      this.#allocate(operation, memoryId);
      return undefined;
    }
    const memory = this.#use(memoryId);
    if (kind === 'upload' || kind === 'download') return this.#transfer(operation, call, memory);
    if (kind === 'free') {
      memory.free();
      this.#memories.delete(memoryId);
      return undefined;
    }
    if (sourceMemoryId !== undefined) this.#use(sourceMemoryId).read(EVERYTHING);
    memory.write(deviceRangeOf(operation), site);
    // A fill that the user did not ask for zeroes new memory.
    return operation === call ? undefined : (time) => memory.cost?.addTime(time);
  }

  expose(memoryId: number): void {
    if (memoryId !== 0) this.#use(memoryId).expose();
  }

  /** The thread is ending, so what it has not used it never will. */
  finish(): void {
    for (const [id, memory] of this.#memories)
      if (this.#touches.isCurrent(id, memory)) memory.free();
    this.#memories.clear();
  }

  #use(memoryId: number): DeviceMemory {
    let memory = this.#memories.get(memoryId);
    if (memory === undefined) this.#memories.set(memoryId, (memory = new DeviceMemory()));
    if (!this.#touches.touch(memoryId, memory)) memory.loseTrack();
    return memory;
  }

  #historyOf(view: View): HostHistory {
    const { buffer } = hostOf(view);
    let history = this.#hosts.get(buffer);
    if (!history) this.#hosts.set(buffer, (history = new HostHistory(this.#onForgotten)));
    return history;
  }

  #costOf(operation: Operation): Cost {
    const { site, bytes = 0 } = operation;
    return new Cost(this.#ledger, site, labelOf(operation, this.kernel), bytes);
  }

  #allocate(operation: Operation, memoryId: number): void {
    const cost = this.#costOf(operation);
    const memory = new DeviceMemory(cost);
    this.#touches.touch(memoryId, memory);
    this.#memories.get(memoryId)?.loseTrack();
    this.#memories.set(memoryId, memory);
    if (operation.view === undefined) {
      const key = siteKeyOf(operation);
      if (this.#allocationsBySite.get(key)?.isFreed) cost.blame('allocatedAgain');
      this.#allocationsBySite.set(key, memory);
      return;
    }
    const history = this.#historyOf(operation.view).of(hostRangeOf(operation));
    if (history.memory?.isFreed) cost.blame('mappedAgain', history.memory.cost?.site);
    history.memory = memory;
  }

  #kernel({ arrays = [], globals = [], site }: Operation): void {
    for (const array of arrays) {
      const [memory, range] = [this.#use(array.memoryId), deviceRangeOf(array)];
      memory.read(range);
      if (!array.readOnly) memory.write(range, site);
    }
    for (const memoryId of globals) this.#use(memoryId).loseTrack();
  }

  #transfer(operation: Operation, call: Operation, memory: DeviceMemory): OnComplete | undefined {
    const { view, strided, bytes = 0 } = operation;
    const isDownload = operation.kind === 'download';
    // The runtime's own buffers carry these.
    if (view === undefined || call.kind === 'fill' || call.kind === 'deviceCopy') {
      if (isDownload) memory.read(deviceRangeOf(operation));
      else memory.write(deviceRangeOf(operation), operation.site);
      return undefined;
    }
    const transfer: Transfer = {
      ...deviceRangeOf(operation),
      isDownload,
      cost: this.#costOf(operation),
      memory,
      callId: call.id,
      turn: this.turns.current(),
      fingerprint: undefined,
      isCurrent: false,
      isUnread: !isDownload,
    };
    const host = this.#historyOf(view);
    if (strided) {
      memory.loseTrack();
      if (!isDownload) return undefined;
      const start = Number(operation.hostAddress);
      const range = { start, end: start + strided.runs * strided.step, key: `${operation.id}` };
      host.beginDownload(range, transfer);
      return () => {
        host.endDownload(range, transfer);
      };
    }

    const range = hostRangeOf(operation);
    const history = host.of(range);
    const last = history.transfer;
    const before = this.#fingerprints.get(operation);
    const same = last && isHostAsLeft(host, range, last, transfer, before) ? last : undefined;
    if (!isDownload) {
      transfer.fingerprint = before;
      if (last === undefined) this.#judgeNewArray(operation, transfer);
      history.transfer = judgeUpload(transfer, same);
      return (time) => {
        transfer.cost.addTime(time);
      };
    }

    judgeDownload(transfer, last, same);
    history.transfer = transfer;
    host.beginDownload(range, transfer);
    return (time) => {
      transfer.cost.addTime(time);
      host.endDownload(range, transfer);
      if (!host.isSettled(range)) return;
      transfer.fingerprint = fingerprint(bytesFrom(view, bytes));
      if (last?.memory === memory) judgeDownloadedBytes(transfer, last);
    };
  }

  #judgeNewArray(operation: Operation, upload: Transfer): void {
    const key = siteKeyOf(operation);
    const last = this.#uploadsBySite.get(key);
    this.#uploadsBySite.set(key, upload);
    if (upload.fingerprint === undefined || last?.fingerprint !== upload.fingerprint) return;
    if (last.isCurrent && last.memory.isFreed) upload.cost.blame('uploadedFromNewArray');
  }
}

/** Whether `next` finds the host's bytes as `last` left them. `before` is their fingerprint. */
function isHostAsLeft(
  host: HostHistory,
  range: HostRange,
  last: Transfer,
  next: Transfer,
  before: number | undefined,
): boolean {
  if (last.callId === next.callId) return true;
  if (before !== undefined) return before === last.fingerprint;
  // A program that has not waited for a download has no business with its bytes.
  return host.pendingDownload(range)?.turn === next.turn && !host.isDisturbed(range);
}

/** Returns the transfer that now accounts for the device's bytes. */
function judgeUpload(upload: Transfer, same: Transfer | undefined): Transfer {
  const { cost, memory } = upload;
  if (same?.isCurrent && same.memory === memory && same.start === upload.start) {
    cost.blame(same.isDownload ? 'returnedToItself' : 'uploadedOverItself', same.cost.site);
    return same;
  }
  // While the other memory lives, the program has two device copies on purpose.
  if (same?.isCurrent && same.memory.isFreed) {
    cost.blame(same.isDownload ? 'returned' : 'uploadedAgain', same.cost.site);
  }
  memory.write(upload, cost.site);
  memory.add(upload);
  return upload;
}

function judgeDownload(download: Transfer, last?: Transfer, same?: Transfer): void {
  const { cost, memory } = download;
  if (same?.isCurrent && same.memory === memory && same.start === download.start) {
    cost.blame(same.isDownload ? 'downloadedAgain' : 'cameBackUnchanged', same.cost.site);
  } else if (last?.isDownload && last.turn === download.turn) {
    last.cost.blame('downloadOverwritten', cost.site);
  } else if (last === undefined && cost.site !== undefined) {
    if (memory.downloadOf(download)?.cost.site === cost.site)
      cost.blame('downloadedAgain', cost.site);
  }
  memory.read(download);
  memory.add(download);
}

/** A kernel could have written them. That is waste only if none from this call site ever does. */
function judgeDownloadedBytes(download: Transfer, last: Transfer): void {
  if (last.fingerprint === undefined) return;
  if (last.fingerprint !== download.fingerprint) download.cost.refute('cameBackUnchanged');
  else if (!last.isDownload) download.cost.blame('cameBackUnchanged', last.cost.site);
}
