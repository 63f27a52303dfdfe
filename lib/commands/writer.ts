// Encodes commands past the tail of a ring, and then publishes them all by moving the tail. The
// caller holds the device's lock.
import {
  Command,
  Copy,
  Fill,
  Flag,
  GEOMETRY_WORDS,
  Launch,
  Opcode,
  PeerCopy,
  Replay,
  Ticket,
  Transfer,
  Wait,
} from '../native/layouts/commands.js';
import { RING_WORDS } from '../native/layouts/ring.js';
import { heap } from '../shared/heap.js';
import type { UndoLog } from '../shared/undo-log.js';
import {
  isPending,
  lastTransferWordOf,
  reached,
  tailOf,
  tailWordOf,
  widenTransferBounds,
  wordAt,
} from './ring.js';

/** A transfer moves `rows` runs of `bytes`, which start `pitch` bytes apart on both sides. */
export interface TransferSpec {
  readonly device: number;
  readonly host: number;
  readonly bytes: number;
  readonly rows: number;
  readonly pitch: number;
}

/** A download of these copies nothing, but still fails if its block is poisoned. */
export const NO_BYTES: TransferSpec = { device: 0, host: 0, bytes: 0, rows: 1, pitch: 0 };

export interface CopySpec {
  readonly targetPoisonWord: number;
  readonly target: number;
  readonly sourcePoisonWord: number;
  readonly source: number;
  readonly bytes: number;
}

export interface LaunchSpec {
  readonly handle: number;
  readonly flags: Flag;
  readonly geometry: Int32Array;
  readonly argumentWords: Int32Array;
  readonly argumentBytes: number;
  /** The heap index of the kernel's OffsetTable, or zero. */
  readonly offsets: number;
  readonly poisonWords: readonly number[];
  readonly blockCount: number;
}

export const hostEndOf = ({ host, rows, pitch, bytes }: TransferSpec): number =>
  host + (rows - 1) * pitch + bytes;

export function launchWords(argumentBytes: number, blockCount: number): number {
  return (Launch.Words + ((argumentBytes + 3) >> 2) + blockCount + 1) & ~1;
}

function writeCopy(command: number, spec: CopySpec): void {
  heap.words[command + Copy.TargetPoisonWord] = spec.targetPoisonWord;
  heap.words[command + Copy.SourcePoisonWord] = spec.sourcePoisonWord;
  heap.doubles[(command + Copy.Target) >> 1] = spec.target;
  heap.doubles[(command + Copy.Source) >> 1] = spec.source;
  heap.doubles[(command + Copy.Bytes) >> 1] = spec.bytes;
}

export class CommandWriter {
  ring = 0;
  /** The unpublished commands lie between these two positions. */
  start = 0;
  position = 0;
  #lastCommand = 0;
  #lastTransfer = 0;
  readonly #waits: number[] = [];
  #waitCount = 0;

  begin(ring: number): void {
    this.ring = ring;
    this.start = this.position = tailOf(ring);
    this.#lastTransfer = heap.words[lastTransferWordOf(ring)];
    this.#waitCount = 0;
  }

  get isEmpty(): boolean {
    return this.position === this.start;
  }

  /** Commits a call. Its commands run if and only if its changes to the tables are kept. */
  publish(log: UndoLog, awaited: boolean): void {
    if (awaited) heap.words[this.#lastCommand + Command.Head] |= Flag.Awaited;
    const lastTransfer = lastTransferWordOf(this.ring);
    if (heap.words[lastTransfer] !== this.#lastTransfer) log.set(lastTransfer, this.#lastTransfer);
    log.commitByStoring(tailWordOf(this.ring), this.position);
  }

  /** Commits a call that has commands on two devices. Both sets are published, or neither is. */
  publishWith(log: UndoLog, awaited: boolean, other: CommandWriter, otherLog: UndoLog): void {
    if (awaited) heap.words[this.#lastCommand + Command.Head] |= Flag.Awaited;
    log.commitWith(
      tailWordOf(this.ring),
      this.position,
      otherLog,
      tailWordOf(other.ring),
      other.position,
    );
  }

  /** Makes the commands that follow wait until `ring` has completed `position`. */
  after(ring: number, position: number): void {
    if (ring === this.ring || ring === 0 || !isPending(ring, position)) return;
    // A call keeps one wait for each ring, which bounds the room that it needs.
    for (let i = 0; i < this.#waitCount; i++) {
      const wait = this.#waits[i];
      if (heap.words[wait + Wait.Ring] !== ring) continue;
      if (reached(position, heap.words[wait + Wait.Position]))
        heap.words[wait + Wait.Position] = position;
      return;
    }
    this.#waits[this.#waitCount++] = this.#wait(ring, position);
  }

  /**
   * Makes the commands that follow wait for the unpublished commands of `other`, which must then
   * publish both sets with `publishWith`.
   */
  afterUnpublished(other: CommandWriter): void {
    // Other queues treat this wait as the copy itself. It ends its batch, so that they do not also
    // wait for a later kernel.
    heap.words[this.#wait(other.ring, other.position) + Command.Head] |= Flag.Awaited;
  }

  /** Adds a command that does nothing, so that a caller has a position to wait for. */
  fence(): void {
    this.#append(Opcode.Nothing, Command.Words);
  }

  timestamp(): number {
    this.#append(Opcode.Timestamp, Command.Words);
    return this.position;
  }

  /** `head` is an opcode with its flags. */
  transfer(head: number, poisonWord: number, spec: TransferSpec): void {
    const { doubles, words } = heap;
    const command = this.#append(head, Transfer.Words);
    words[command + Transfer.PoisonWord] = poisonWord;
    words[command + Transfer.Previous] = this.#lastTransfer;
    doubles[(command + Transfer.Device) >> 1] = spec.device;
    doubles[(command + Transfer.Host) >> 1] = spec.host;
    doubles[(command + Transfer.Bytes) >> 1] = spec.bytes;
    doubles[(command + Transfer.Rows) >> 1] = spec.rows;
    doubles[(command + Transfer.Pitch) >> 1] = spec.pitch;
    this.#lastTransfer = this.position;
    if (spec.bytes !== 0) widenTransferBounds(this.ring, spec.host, hostEndOf(spec));
  }

  copy(flags: Flag, spec: CopySpec): void {
    writeCopy(this.#append(Opcode.Copy | flags, Copy.Words), spec);
  }

  /** `peer` is the handle of the device at the other end. */
  copyWithPeer(flags: Flag, spec: CopySpec, peer: number, peerIsTarget: boolean): void {
    const command = this.#append(Opcode.PeerCopy | flags, PeerCopy.Words);
    writeCopy(command, spec);
    heap.words[command + PeerCopy.Peer] = peer;
    heap.words[command + PeerCopy.PeerIsTarget] = Number(peerIsTarget);
  }

  /** Repeats the low `width` bytes of `pattern`. */
  fill(
    flags: Flag,
    poisonWord: number,
    target: number,
    bytes: number,
    pattern: number,
    width: number,
  ): void {
    const command = this.#append(Opcode.Fill | flags, Fill.Words);
    heap.words[command + Fill.PoisonWord] = poisonWord;
    heap.words[command + Fill.Width] = width;
    heap.doubles[(command + Fill.Target) >> 1] = target;
    heap.doubles[(command + Fill.Bytes) >> 1] = bytes;
    heap.words[command + Fill.Pattern] = pattern;
  }

  ticket(id: number): void {
    heap.words[this.#append(Opcode.Ticket, Ticket.Words) + Ticket.Id] = id;
  }

  replay(graph: number): void {
    heap.doubles[(this.#append(Opcode.Replay, Replay.Words) + Replay.Graph) >> 1] = graph;
  }

  launch(spec: LaunchSpec): void {
    const { geometry, argumentWords, argumentBytes, poisonWords, blockCount } = spec;
    const command = this.#append(
      Opcode.Launch | spec.flags,
      launchWords(argumentBytes, blockCount),
    );
    const { words } = heap;
    heap.doubles[(command + Launch.Function) >> 1] = spec.handle;
    for (let i = 0; i < GEOMETRY_WORDS; i++) words[command + Launch.Geometry + i] = geometry[i];
    words[command + Launch.ArgumentBytes] = argumentBytes;
    words[command + Launch.BlockCount] = blockCount;
    words[command + Launch.Offsets] = spec.offsets;
    let next = command + Launch.Words;
    for (let i = 0; 4 * i < argumentBytes; i++) words[next++] = argumentWords[i];
    for (let i = 0; i < blockCount; i++) words[next++] = poisonWords[i];
  }

  #wait(ring: number, position: number): number {
    const wait = this.#append(Opcode.Wait, Wait.Words);
    heap.words[wait + Wait.Ring] = ring;
    heap.words[wait + Wait.Position] = position;
    return wait;
  }

  #append(head: number, length: number): number {
    const { words } = heap;
    const untilEnd = RING_WORDS - (this.position & (RING_WORDS - 1));
    if (untilEnd < length) this.#append(Opcode.Nothing, untilEnd);
    const command = wordAt(this.ring, this.position);
    words[command + Command.Head] = head;
    words[command + Command.Length] = length;
    this.position = (this.position + length) | 0;
    return (this.#lastCommand = command);
  }
}
