// Where a matrix lies in the registers of a warp. prelude/ptx/tiles.h describes a tile. The manual
// gives the order of mma's tiles. For wmma it does not, and the order is that of sm_80.
import type { OperandSyntax } from '../../syntax/tree.js';
import { bitsOf, type Statement } from '../statement.js';

/** D = A B + C, where A is m by k, and B is k by n. */
export interface Shape {
  readonly m: number;
  readonly n: number;
  readonly k: number;
}

export function shapeOf(name: string): Shape {
  const [m, n, k] = name.split(/[mnk]/).slice(1).map(Number);
  return { m, n, k };
}

/** Each lane's share of a matrix. The rows of B's tiles are columns of B, so that they run along k. */
export interface Fragment {
  readonly type: string;
  /** How many tiles there are, down and across. */
  readonly rows: number;
  readonly columns: number;
  /** How many adjacent elements each lane has of a tile, and in how many registers. */
  readonly run: number;
  readonly registers: number;
  /** Tiles go down a band of this many rows before they go across. */
  readonly band: number;
  /** The rows of its tiles are columns of the matrix. */
  readonly isTransposed: boolean;
}

/** A product that is wider than it is tall is worked out transposed, so A and B change roles. */
export const isWide = ({ m, n }: Shape): boolean => m < n;

export function fragmentOf(matrix: 'a' | 'b' | 'c', shape: Shape, type: string): Fragment {
  const { m, n, k } = shape;
  const bits = bitsOf(type);
  const [height, width] = { a: [m, k], b: [n, k], c: isWide(shape) ? [n, m] : [m, n] }[matrix];
  const run = matrix === 'c' ? 2 : Math.max(32 / bits, 1);
  const isOnTheRight = matrix === (isWide(shape) ? 'a' : 'b');
  return {
    type,
    rows: height / 8,
    columns: width / (4 * run),
    run,
    registers: bits < 32 ? 1 : run,
    band: isOnTheRight || height === 8 ? 1 : 2,
    isTransposed: matrix === 'c' ? isWide(shape) : matrix === 'b',
  };
}

export const registersIn = ({ rows, columns, registers }: Fragment): number =>
  rows * columns * registers;

/** The PTX type of a fragment's registers. */
export const registerType = ({ type }: Fragment): string =>
  type === 'f32' || type === 'f64' ? type : 'b32';

/** Puts a fragment's registers in the order that routines use, which is that of row-major tiles. */
export function inRowOrder<T>(fragment: Fragment, items: readonly T[]): T[] {
  const { columns, registers, band } = fragment;
  return Array.from({ length: registersIn(fragment) }, (_, index) => {
    const tile = Math.floor(index / registers);
    const [row, column] = [Math.floor(tile / columns), tile % columns];
    const place = (row - (row % band)) * columns + column * band + (row % band);
    return items[place * registers + (index % registers)];
  });
}

/** The parts of an operand that is a fragment, in the order that routines use. */
export function itemsOf(statement: Statement, which: number, fragment: Fragment): OperandSyntax[] {
  return inRowOrder(fragment, statement.items(which, registersIn(fragment)));
}

/** A fragment of halves for wmma's A or B repeats itself to fill this many registers. */
export const REPEATED_HALVES = 8;

const USUAL_SHAPES = ['m16n16k16', 'm32n8k16', 'm8n32k16'];

/** The shapes of wmma for each type of A and B. */
export const WMMA_SHAPES: Readonly<Record<string, readonly string[]>> = {
  f16: USUAL_SHAPES,
  bf16: USUAL_SHAPES,
  s8: USUAL_SHAPES,
  u8: USUAL_SHAPES,
  tf32: ['m16n16k8'],
  f64: ['m8n8k4'],
  s4: ['m8n8k32'],
  u4: ['m8n8k32'],
  b1: ['m8n8k128'],
};

/** Takes the modifiers that say that the whole warp takes part. Old PTX has no `.aligned`. */
export function takeSync(statement: Statement): void {
  statement.choice('sync');
  statement.option('aligned');
}
