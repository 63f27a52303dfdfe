// Encodes commands on blocks of device memory. Each is preceded by waits for the commands on other
// queues that it must follow. Everything here runs inside a transaction.
import { orderAfterHostCopies } from '../commands/host-order.js';
import { type CommandWriter, type LaunchSpec, type TransferSpec } from '../commands/writer.js';
import {
  addressOfBlock,
  Contents,
  contentsOf,
  markCopy,
  markUse,
  poisonWordOf,
  sizeClassOfBlock,
  waitForAllUses,
  waitForLastCopy,
} from '../memory/block.js';
import { SHARED_SPACE } from '../memory/host-view.js';
import { bytesOfClass } from '../memory/size-classes.js';
import { Flag, Opcode } from '../native/layouts/commands.js';
import { heap, namedWords } from '../shared/heap.js';
import type { Range } from '../shared/range-tree.js';
import type { Store } from '../shared/store.js';
import type { Details } from '../tools/operations.js';
import { isObserved, type Pointer } from '../tools/tools.js';
import type { DeviceStats, View } from '../types.js';
import type { Submission, Transactions } from './transactions.js';

const enum Counter {
  Uploads = 0,
  UploadedBytes = 2,
  Downloads = 4,
  DownloadedBytes = 6,
  Launches = 8,
  Words = 10,
}

type Counts = Pick<
  DeviceStats,
  'uploads' | 'uploadedBytes' | 'downloads' | 'downloadedBytes' | 'launches'
>;

/** A queue, and the device that it is on. */
export interface DeviceQueue {
  readonly encoder: CommandEncoder;
  readonly submission: Submission;
}

/** How a command uses a block. */
export const enum Access {
  /** It runs after the block's last copy, and may overlap other queues' kernels. */
  Shared,
  /** It runs after all earlier work on the block, and before any later work. */
  Exclusive,
}

export interface BlockUse {
  readonly block: number;
  readonly access: Access;
}

/** A copy between host bytes and a block. */
export interface Transfer extends TransferSpec {
  readonly isDownload: boolean;
  readonly block: number;
  readonly access: Access;
  readonly flags: Flag;
  /** It has the host bytes, and is kept alive until the copy is done. */
  readonly view: View;
  /** For tools. */
  readonly name: string | undefined;
}

/** The flag that says whether other threads can see what a transfer writes to the host. */
export const sharingOf = ({ space }: Range, isDownload: boolean): Flag =>
  isDownload && space === SHARED_SPACE ? Flag.ToShared : Flag.None;

export class CommandEncoder {
  readonly transactions: Transactions;
  readonly #store: Store;
  readonly #writer: CommandWriter;
  /** The counters outlive a shutdown, so they are not among the store's fields. */
  readonly #counters: number;

  constructor(transactions: Transactions) {
    this.transactions = transactions;
    this.#store = transactions.state.store;
    this.#writer = transactions.writer;
    this.#counters = namedWords(`${transactions.state.id} counters`, Counter.Words);
  }

  counts(): Counts {
    const read = (counter: Counter): number => heap.doubles[(this.#counters + counter) >> 1];
    return {
      uploads: read(Counter.Uploads),
      uploadedBytes: read(Counter.UploadedBytes),
      downloads: read(Counter.Downloads),
      downloadedBytes: read(Counter.DownloadedBytes),
      launches: read(Counter.Launches),
    };
  }

  /** Call it before encoding a command on the block. It encodes the waits that the command needs. */
  acquire(block: number, access: Access): void {
    if (contentsOf(block) !== Contents.Ready) this.#clearOnFirstUse(block);
    if (access === Access.Shared) waitForLastCopy(this.#writer, block);
    else waitForAllUses(this.#writer, block);
  }

  /** Call it after encoding the command, so that later ones wait for it. */
  mark(block: number, access: Access): void {
    if (access === Access.Shared) markUse(this.#store, this.#writer, block);
    else markCopy(this.#store, this.#writer, block);
  }

  transfer(transfer: Transfer): void {
    const { transactions } = this;
    const { isDownload, block, access } = transfer;
    const isSeen = isObserved();
    const bytes = transfer.bytes * transfer.rows;
    this.acquire(block, access);
    orderAfterHostCopies(this.#writer, transactions.state.firstRing, transfer, isDownload);
    const opcode = isDownload ? Opcode.Download : Opcode.Upload;
    const pinned = transactions.pinnedFlags(transfer);
    if (isSeen) this.#observeTransfer(transfer);
    this.#writer.transfer(opcode | transfer.flags | pinned, poisonWordOf(block), transfer);
    this.mark(block, access);
    transactions.keepAlive(transfer.view, bytes);
    if (isSeen) transactions.observer.stopTiming();
    this.#count(isDownload ? Counter.Downloads : Counter.Uploads, 1);
    this.#count(isDownload ? Counter.DownloadedBytes : Counter.UploadedBytes, bytes);
  }

  /** Zeroes a block from the pool. With no bytes, it only clears its last user's poison. */
  clear(block: number, address: number, bytes: number, name: string | undefined): void {
    const { observer } = this.transactions;
    const isSeen = isObserved() && bytes !== 0;
    waitForAllUses(this.#writer, block);
    if (isSeen) {
      observer.startTiming(
        observer.noteInner('fill', {
          name,
          bytes,
          deviceAddress: BigInt(address),
          memoryId: block,
        }),
      );
    }
    this.#writer.fill(Flag.Overwrites | Flag.Prepares, poisonWordOf(block), address, bytes, 0, 1);
    this.mark(block, Access.Exclusive);
    if (isSeen) observer.stopTiming();
  }

  /** `blocks` are those of the spec's poison words. `details` are given only if a tool is attached. */
  launch(
    spec: LaunchSpec,
    blocks: readonly number[],
    details: Details | undefined,
    pointers: readonly Pointer[] | undefined,
  ): void {
    const { observer } = this.transactions;
    for (let i = 0; i < spec.blockCount; i++) this.acquire(blocks[i], Access.Shared);
    if (details !== undefined) observer.beginKernel(details, pointers);
    this.#writer.launch(spec);
    if (details !== undefined) observer.endKernel();
    for (let i = 0; i < spec.blockCount; i++) markUse(this.#store, this.#writer, blocks[i]);
    this.#count(Counter.Launches, 1);
  }

  /** Encodes one command for a graph's steps. `uses` says how they use each block. */
  replay(graph: number, uses: readonly BlockUse[], launches: number): void {
    for (const { block, access } of uses) this.acquire(block, access);
    this.#writer.replay(graph);
    for (const { block, access } of uses) this.mark(block, access);
    this.#count(Counter.Launches, launches);
  }

  /** The first queue to use an allocation clears it, and so need not wait for another to do that. */
  #clearOnFirstUse(block: number): void {
    const zeroes = contentsOf(block) === Contents.ToBeZeroed;
    const bytes = zeroes ? bytesOfClass(sizeClassOfBlock(block)) : 0;
    this.transactions.pool.setContents(block, Contents.Ready);
    this.clear(block, addressOfBlock(block), bytes, undefined);
  }

  #observeTransfer(transfer: Transfer): void {
    const { observer } = this.transactions;
    const { bytes, rows, pitch, host, device, block, isDownload, view, name } = transfer;
    observer.beginTransfer(isDownload ? 'download' : 'upload', {
      name,
      bytes: bytes * rows,
      hostAddress: BigInt(host),
      deviceAddress: BigInt(device),
      memoryId: block,
      view,
      strided: rows > 1 ? { runs: rows, step: pitch } : undefined,
    });
  }

  #count(counter: Counter, amount: number): void {
    // This is not logged. Only a thread's death undoes an encoded command, which may then stay counted.
    heap.doubles[(this.#counters + counter) >> 1] += amount;
  }
}
