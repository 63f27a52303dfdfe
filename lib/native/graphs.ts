// The addon keeps the encoded steps that a Replay command runs. They go when their device shuts
// down, or their thread ends.
import { addon } from './addon.js';

interface Graphs {
  /** `steps` are launches, copies and fills, as in a ring. Call it under the device's lock. */
  createGraph(device: number, thread: number, steps: Uint8Array): number;
  /**
   * It goes after `replays`, which are pairs of a ring and a position. Call it before letting go of
   * its memory and modules.
   */
  releaseGraph(graph: number, replays: readonly number[]): void;
}

export const nativeGraphs = addon as Graphs;
