// A program is what a replay encodes. Launches, copies and fills that follow one another become one
// Replay command. A copy to or from the host stays a command of its own between two of those, since
// whether it is pinned, and which other copies it must follow, can change with each replay.
import type { Span } from '../arrays/device-array.js';
import { OffloadError } from '../base/errors.js';
import type { CommandWriter } from '../commands/writer.js';
import { Contents, contentsOf } from '../memory/block.js';
import { toArrayClass } from '../memory/element-types.js';
import type { LoadedKernel } from '../modules/loaded-kernel.js';
import { nativeGraphs } from '../native/graphs.js';
import { Replay, WORDS_PER_COMMAND } from '../native/layouts/commands.js';
import { thisThread } from '../shared/thread.js';
import { Access, type BlockUse } from '../transactions/encoder.js';
import type { Retry } from '../transactions/retry.js';
import type { GraphContext } from './context.js';
import type { Holds } from './holds.js';
import { Steps } from './steps.js';

/** Encodes some of a replay's commands, inside its transaction. */
export type Part = () => Retry | undefined;

export interface Program {
  readonly parts: readonly Part[];
  /** False once a module has bound another global, which its kernels must be ordered with too. */
  isCurrent(): boolean;
}

/** The most words that a replay's commands can take. */
export const wordsOfReplay = (hostCopies: number): number =>
  hostCopies * (WORDS_PER_COMMAND + Replay.Words) + Replay.Words;

export function shutDownError(): OffloadError {
  return new OffloadError(
    'ERR_STALE_HANDLE',
    'This graph is from before a shutdown. Close it, and capture another.',
  );
}

export class ProgramBuilder {
  readonly #context: GraphContext;
  readonly #holds: Holds;
  readonly #epoch: number;
  readonly #parts: Part[] = [];
  readonly #globalCounts = new Map<LoadedKernel['globals'], number>();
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

  /** Runs `body` under the lock. It may use that many blocks, and encode one upload. */
  locked(blocks: number, body: () => Retry | undefined): void {
    const { transactions, submission } = this.#context;
    const ifCurrent = (): Retry | undefined => {
      if (transactions.state.store.generation !== this.#epoch) throw shutDownError();
      return body();
    };
    void transactions.run(submission, (blocks + 1) * WORDS_PER_COMMAND, ifCurrent, undefined);
  }

  /** Call it inside `locked`. */
  addSteps(uses: readonly BlockUse[], write: (writer: CommandWriter) => void): void {
    for (const { block, access } of uses) {
      this.prepare(block);
      if (this.#accesses.get(block) !== Access.Exclusive) this.#accesses.set(block, access);
    }
    this.#steps.add(write);
  }

  /** Clears a new allocation now, so that no replay needs room for that. Call it inside `locked`. */
  prepare(block: number): void {
    if (contentsOf(block) !== Contents.Ready) this.#context.encoder.acquire(block, Access.Shared);
  }

  countLaunch({ globals }: LoadedKernel): void {
    this.#globalCounts.set(globals, globals.length);
    this.#launches++;
  }

  addHostPart(part: Part): void {
    this.#endSteps();
    this.#parts.push(part);
  }

  finish(): Program {
    this.#endSteps();
    const counts = [...this.#globalCounts];
    const isCurrent = (): boolean => counts.every(([globals, count]) => globals.length === count);
    return { parts: this.#parts, isCurrent };
  }

  #endSteps(): void {
    if (this.#steps.isEmpty) return;
    const { transactions, encoder } = this.#context;
    const steps = this.#steps.take();
    let graph = 0;
    this.locked(0, () => {
      graph = nativeGraphs.createGraph(transactions.state.handle, thisThread, steps);
      this.#holds.nativeGraphs.push(graph);
      return undefined;
    });
    const uses = Array.from(this.#accesses, ([block, access]) => ({ block, access }));
    const launches = this.#launches;
    this.#accesses.clear();
    this.#launches = 0;
    this.#parts.push((): undefined => {
      encoder.replay(graph, uses, launches);
    });
  }
}
