// The addon keeps the encoded steps that a Replay command runs. They go when their device shuts
// down, or their thread ends.
import { addon } from './addon.js';

interface Graphs {
  /** `steps` are launches, copies and fills, as in a ring. Call it under the device's lock. */
  createGraph(device: number, thread: number, steps: Uint8Array): number;
  /** Each goes after its queued replays. Call it before letting go of their memory and modules. */
  releaseGraphs(thread: number, graphs: readonly number[]): void;
}

export const nativeGraphs = addon as Graphs;
