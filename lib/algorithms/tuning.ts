// How work is shared out on each kind of device. kernels/pieces.h says why it goes in pieces.
import { invalidArgument } from '../base/errors.js';
import { variable } from '../base/environment.js';
import type { Device } from '../types.js';

export interface Tuning {
  /** Which folder of kernels/ it takes. */
  readonly folder: 'cpu' | 'gpu';
  /** The threads of a block, as those kernels expect. */
  readonly block: number;
  /** A piece of an array is a multiple of this, which every tile divides. */
  readonly grain: number;
  /** For algorithms whose blocks read the totals of all the pieces. */
  readonly mostPieces: number;
  /** For those whose blocks need nothing of each other. */
  readonly mostIndependentPieces: number;
}

/** It ignores the number of cores, so that a sum has the same bits however many there are. */
const FOR_CPU: Tuning = {
  folder: 'cpu',
  block: 32,
  grain: 32768,
  mostPieces: 256,
  mostIndependentPieces: 256,
};

/** A multiprocessor holds up to eight blocks of 256 threads. */
const forGpu = ({ properties }: Device): Tuning => ({
  folder: 'gpu',
  block: 256,
  grain: 4096,
  mostPieces: 8 * properties.multiprocessors,
  mostIndependentPieces: 65536,
});

export function tuningFor(device: Device): Tuning {
  const asked = variable('OFFLOAD_ALGORITHMS') ?? 'cpu';
  if (asked !== 'cpu' && asked !== 'gpu') {
    throw invalidArgument('OFFLOAD_ALGORITHMS', 'cpu or gpu', asked);
  }
  return device.kind === 'cpu' && asked === 'cpu' ? FOR_CPU : forGpu(device);
}

export interface Pieces {
  /** The grid. An empty array has one piece too, so that it needs no case of its own. */
  readonly count: number;
  /** The first two arguments of a kernel: how many things there are, and how many in a piece. */
  readonly sizes: readonly [n: number, pieceLength: number];
}

export function cut(n: number, grain: number, mostPieces: number): Pieces {
  const pieceLength = grain * Math.max(1, Math.ceil(n / (grain * mostPieces)));
  return { count: Math.max(1, Math.ceil(n / pieceLength)), sizes: [n, pieceLength] };
}
