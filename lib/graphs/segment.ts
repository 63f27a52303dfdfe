// Steps that one Replay command runs. The addon keeps them until they are released.
import { nativeGraphs } from '../native/graphs.js';
import { thisThread } from '../shared/thread.js';
import type { BlockUse, CommandEncoder } from '../transactions/encoder.js';

export class Segment {
  readonly #encoder: CommandEncoder;
  readonly #id: number;
  readonly #uses: readonly BlockUse[];
  readonly #launches: number;
  /**
   * For each ring, where the last replay's call began, and where that replay ends. If the call was
   * rolled back, the first still comes after every earlier replay.
   */
  readonly #lastReplays = new Map<number, readonly [start: number, end: number]>();

  /** The caller holds the device's lock. */
  constructor(
    encoder: CommandEncoder,
    steps: Uint8Array,
    uses: readonly BlockUse[],
    launches: number,
  ) {
    this.#encoder = encoder;
    this.#id = nativeGraphs.createGraph(encoder.transactions.state.handle, thisThread, steps);
    this.#uses = uses;
    this.#launches = launches;
  }

  readonly encode = (): undefined => {
    const { writer } = this.#encoder.transactions;
    this.#encoder.replay(this.#id, this.#uses, this.#launches);
    this.#lastReplays.set(writer.ring, [writer.start, writer.position]);
  };

  release(): void {
    const replays = [...this.#lastReplays].flatMap(([ring, [start, end]]) => [
      ring,
      start,
      ring,
      end,
    ]);
    nativeGraphs.releaseGraph(this.#id, replays);
  }
}
