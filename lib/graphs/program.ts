// A program is what a replay encodes. Launches, copies and fills that follow one another become one
// Replay command. A copy to or from the host stays a command of its own between two of those, since
// whether it is pinned, and which other copies it must follow, can change with each replay.
import type { Span } from '../arrays/device-array.js';
import { OffloadError } from '../base/errors.js';
import type { CommandWriter } from '../commands/writer.js';
import { Contents, contentsOf } from '../memory/block.js';
import { toArrayClass } from '../memory/element-types.js';
import type { LoadedKernel } from '../modules/loaded-kernel.js';
import { Replay, WORDS_PER_COMMAND } from '../native/layouts/commands.js';
import { isLive } from '../shared/records.js';
import { Access, type BlockUse, type Transfer } from '../transactions/encoder.js';
import type { Retry } from '../transactions/retry.js';
import type { Transactions } from '../transactions/transactions.js';
import type { GraphContext } from './context.js';
import type { Holds } from './holds.js';
import { Segment } from './segment.js';
import { Steps } from './steps.js';

/** Encodes some of a replay's commands, inside its transaction. */
export type Part = () => Retry | undefined;

export interface Program {
  readonly parts: readonly Part[];
  /**
   * Each encodes at most two commands, for memory that is not yet ready. The first replay runs and
   * removes them beforehand, in transactions of their own, since all together may not fit in a queue.
   */
  readonly preparations: (() => undefined)[];
  /** False once a module has gained or lost a bound global. The caller holds the lock. */
  isCurrent(): boolean;
}

/** The most words that a replay's commands can take. */
export const wordsOfReplay = (hostCopies: number): number =>
  hostCopies * (WORDS_PER_COMMAND + Replay.Words) + Replay.Words;

/** Counts the globals that were ever bound, and those that have ended since. */
const changesTo = (globals: LoadedKernel['globals']): number =>
  globals.length + globals.filter(({ mapping, serial }) => !isLive(mapping, serial)).length;

export function shutDownError(): OffloadError {
  return new OffloadError(
    'ERR_STALE_HANDLE',
    'This graph is from before a shutdown. Close it, and capture another.',
  );
}

/** The caller holds the lock. */
export function requireEpoch({ state }: Transactions, epoch: number): void {
  if (state.store.generation !== epoch) throw shutDownError();
}

export class ProgramBuilder {
  readonly #context: GraphContext;
  readonly #holds: Holds;
  readonly #epoch: number;
  readonly #parts: Part[] = [];
  readonly #preparations: (() => undefined)[] = [];
  readonly #unprepared = new Set<number>();
  readonly #globalChanges = new Map<LoadedKernel['globals'], number>();
  /** These three describe the steps since the last part. */
  readonly #steps: Steps;
  readonly #accesses = new Map<number, Access>();
  #launches = 0;

  constructor(context: GraphContext, holds: Holds, epoch: number) {
    this.#context = context;
    this.#holds = holds;
    this.#epoch = epoch;
    this.#steps = new Steps(context.device.id);
  }

  /** Device memory of the graph's own. A step that writes it must have it exclusively. */
  scratch(bytes: number): Span {
    const { allocations, submission } = this.#context;
    const request = { arrayClass: toArrayClass(Uint8Array), bytes, zero: false, name: undefined };
    const span = allocations.allocate(request, submission.queue.ring);
    this.#holds.scratch(span);
    return span;
  }

  /** Runs `body` under the lock. It encodes nothing on any queue. */
  locked(body: () => Retry | undefined): void {
    const { transactions } = this.#context;
    const ifCurrent = (): Retry | undefined => {
      requireEpoch(transactions, this.#epoch);
      return body();
    };
    void transactions.run(undefined, 0, ifCurrent, undefined);
  }

  /** Call it inside `locked`. */
  addSteps(uses: readonly BlockUse[], write: (writer: CommandWriter) => void): void {
    for (const { block, access } of uses) {
      this.prepare(block);
      if (this.#accesses.get(block) !== Access.Exclusive) this.#accesses.set(block, access);
    }
    this.#steps.add(write);
  }

  /** Has the first replay clear the block, if it is a new allocation. Call it inside `locked`. */
  prepare(block: number): void {
    if (contentsOf(block) === Contents.Ready || this.#unprepared.has(block)) return;
    this.#unprepared.add(block);
    this.#preparations.push((): undefined => {
      if (contentsOf(block) !== Contents.Ready) this.#context.encoder.acquire(block, Access.Shared);
    });
  }

  uploadOnce(transfer: Transfer): void {
    this.#preparations.push((): undefined => {
      this.#context.encoder.transfer(transfer);
    });
  }

  /** Call it inside `locked`. */
  countLaunch({ globals }: LoadedKernel): void {
    if (!this.#globalChanges.has(globals)) this.#globalChanges.set(globals, changesTo(globals));
    this.#launches++;
  }

  addHostPart(part: Part): void {
    this.#endSteps();
    this.#parts.push(part);
  }

  finish(): Program {
    this.#endSteps();
    const changes = [...this.#globalChanges];
    const isCurrent = (): boolean =>
      changes.every(([globals, count]) => changesTo(globals) === count);
    return { parts: this.#parts, preparations: this.#preparations, isCurrent };
  }

  #endSteps(): void {
    if (this.#steps.isEmpty) return;
    const steps = this.#steps.take();
    const uses = Array.from(this.#accesses, ([block, access]) => ({ block, access }));
    this.locked((): undefined => {
      const segment = new Segment(this.#context.encoder, steps, uses, this.#launches);
      this.#holds.segments.push(segment);
      this.#parts.push(segment.encode);
    });
    this.#accesses.clear();
    this.#launches = 0;
  }
}
