// Turns a launch's shape into a grid and a block, and holds them to the limits of a GPU.
import { invalidArgument, OffloadError } from '../base/errors.js';
import { checkOptions, isOptionsObject, wholeNumber } from '../base/options.js';
import type { LoadedKernel } from '../modules/loaded-kernel.js';
import type { DeviceInfo } from '../native/devices.js';
import { GEOMETRY_WORDS, LaunchGeometry } from '../native/layouts/commands.js';

const GRID = LaunchGeometry.Grid;
const BLOCK = LaunchGeometry.Block;
const SHARED_BYTES = LaunchGeometry.SharedBytes;
const AXES = 'xyz';
const SHAPE_KEYS = ['threads', 'grid', 'block', 'sharedBytes'] as const;
/** The default block for a shape of one, two and three dimensions. */
const DEFAULT_BLOCKS = [
  [256, 1, 1],
  [32, 8, 1],
  [8, 8, 4],
] as const;

const refuse = (message: string): OffloadError => new OffloadError('ERR_INVALID_ARGUMENT', message);

export class Geometry {
  /** The geometry as a launch command holds it. `check` fills it in. */
  readonly words = new Int32Array(GEOMETRY_WORDS);
  readonly #values = new Float64Array(GEOMETRY_WORDS);

  get isEmpty(): boolean {
    const values = this.#values;
    return values[GRID] === 0 || values[GRID + 1] === 0 || values[GRID + 2] === 0;
  }

  parse(shape: unknown): void {
    if (typeof shape === 'number') {
      this.#readDim('The number of threads', shape, GRID, 0);
      this.#useDefaultBlock(1);
      this.#values[SHARED_BYTES] = 0;
      this.#divideIntoBlocks();
    } else {
      this.#parseObject(shape);
    }
  }

  /** Returns the shape as it was parsed, safe from later changes to the user's object. */
  snapshot(): object {
    const values = this.#values;
    const dim = (at: number): number[] => [values[at], values[at + 1], values[at + 2]];
    return { grid: dim(GRID), block: dim(BLOCK), sharedBytes: values[SHARED_BYTES] };
  }

  check(device: DeviceInfo, kernel: LoadedKernel): void {
    const values = this.#values;
    for (let axis = 0; axis < 3; axis++) {
      if (values[GRID + axis] > device.maxGrid[axis])
        this.#refuseAxis('grid', GRID, axis, device.maxGrid);
      if (values[BLOCK + axis] > device.maxBlock[axis])
        this.#refuseAxis('block', BLOCK, axis, device.maxBlock);
    }
    const { maxThreadsPerBlock, maxDynamicSharedBytes } = kernel.info;
    const threads = values[BLOCK] * values[BLOCK + 1] * values[BLOCK + 2];
    if (threads > maxThreadsPerBlock) {
      throw refuse(
        `A block of ${threads} threads is past the limit of ${maxThreadsPerBlock} ` +
          `(maxThreadsPerBlock) for ${kernel.name}. Give a smaller block in the shape.`,
      );
    }
    if (values[SHARED_BYTES] > maxDynamicSharedBytes) {
      throw refuse(
        `sharedBytes of ${values[SHARED_BYTES]} is past the limit of ${maxDynamicSharedBytes} for ` +
          `${kernel.name}: the device's maxSharedBytes, less the kernel's own __shared__ memory.`,
      );
    }
    for (let i = 0; i < GEOMETRY_WORDS; i++) this.words[i] = values[i];
  }

  #parseObject(shape: unknown): void {
    if (!isOptionsObject(shape)) {
      throw invalidArgument(
        'The shape',
        'a number of threads, { threads } or { grid, block }',
        shape,
      );
    }
    // checkOptions would take a twentieth of a launch's time, so it only words the error.
    for (const key in shape) {
      const isKnown =
        key === 'grid' || key === 'block' || key === 'threads' || key === 'sharedBytes';
      if (!isKnown) checkOptions('The shape', shape, SHAPE_KEYS);
    }
    const { threads, grid, block, sharedBytes = 0 } = shape as Record<string, unknown>;
    if ((threads === undefined) === (grid === undefined)) {
      throw refuse('The shape must have either threads or grid, and not both.');
    }
    if (grid !== undefined && block === undefined)
      throw refuse('A shape with a grid needs a block.');
    const dimensions =
      grid === undefined
        ? this.#readDim('threads', threads, GRID, 0)
        : this.#readDim('grid', grid, GRID, 0);
    if (block === undefined) this.#useDefaultBlock(dimensions);
    else this.#readDim('block', block, BLOCK, 1);
    this.#values[SHARED_BYTES] = wholeNumber('sharedBytes', sharedBytes);
    if (grid === undefined) this.#divideIntoBlocks();
  }

  /** Returns how many dimensions were given. */
  #readDim(what: string, dim: unknown, at: number, least: number): number {
    const values = this.#values;
    values[at + 1] = values[at + 2] = 1;
    if (!Array.isArray(dim)) {
      values[at] = wholeNumber(what, dim, least);
      return 1;
    }
    if (dim.length < 1 || dim.length > 3) {
      throw refuse(`${what} must have 1 to 3 dimensions, but has ${dim.length}.`);
    }
    let dimensions = 0;
    for (let axis = 0; axis < dim.length; axis++) {
      const size: unknown = dim[axis];
      if (size === undefined && axis > 0) continue;
      values[at + axis] = wholeNumber(what, size, least);
      dimensions = axis + 1;
    }
    return dimensions;
  }

  #useDefaultBlock(dimensions: number): void {
    const block = DEFAULT_BLOCKS[dimensions - 1];
    for (let axis = 0; axis < 3; axis++) this.#values[BLOCK + axis] = block[axis];
  }

  #divideIntoBlocks(): void {
    const values = this.#values;
    for (let axis = 0; axis < 3; axis++) {
      values[GRID + axis] = Math.ceil(values[GRID + axis] / values[BLOCK + axis]);
    }
  }

  #refuseAxis(what: string, at: number, axis: number, limits: readonly number[]): never {
    throw refuse(
      `The ${what} is ${this.#values[at + axis]} long in ${AXES[axis]}, past this device's limit ` +
        `of ${limits[axis]}. Spread the work over the other dimensions, or loop in the kernel.`,
    );
  }
}
