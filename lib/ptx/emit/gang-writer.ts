// Writes C++ that reads and assigns the registers of a gang. A varying register is a few of the
// processor's vectors, called its parts. An affine one is a scalar, and a predicate is a mask.
import type { Affine, Value } from '../affine.js';
import type { Access, Instruction, Operand, Register, Width } from '../ir.js';
import type { ModuleText, Stride } from './module-text.js';
import { allLanes, literal, range } from './text.js';

/** An affine value, with the C++ for its base and for the mask of its wrapped lanes. */
export interface Scalar {
  readonly value: Affine;
  readonly base: string;
  readonly wrapped: string;
}

/** Vector code and the interpreter's handlers keep their registers in different places. */
export abstract class GangWriter {
  readonly lines: string[] = [];
  /** The characters in those lines. */
  length = 0;
  /** Whether every lane is known to be active. Otherwise the variable `m` says which are. */
  isFull = false;
  /** How many registers have to pass through the array `io` at once. */
  ioLength = 1;

  constructor(
    readonly module: ModuleText,
    readonly lanes: number,
    /** The lanes of 32 bits in a vector. */
    readonly vectorLanes: number,
  ) {}

  /** The C++ function that merges new lanes into a register. */
  abstract readonly blend: string;

  /** Whether reads may go straight to the checker, since none is of reserved shared memory. */
  abstract readonly hasQuickChecks: boolean;

  abstract valueOf(operand: Operand): Value;
  abstract resultOf(instruction: Instruction): Value;
  /** The base of an affine value, or the mask of a predicate. */
  abstract nameOf(operand: Operand): string;
  abstract partOf(operand: Operand, index: number): string;
  abstract mustBlend(register: Register): boolean;
  abstract offsetOf(access: Pick<Access, 'offset'>): string;
  /** The number by which the checker knows the instruction's place. */
  abstract siteOf(instruction: Pick<Instruction, 'place'>): string;
  /** Records where a fault would come from. `address` is lane 0's, for a numeric stride. */
  abstract blame(instruction: Instruction, stride: Stride, address?: string): void;
  /** Whether idle lanes may touch the memory too, as they may in the gaps round static variables. */
  abstract isPadded(access: Access): boolean;

  get mask(): string {
    return this.isFull ? allLanes(this.lanes) : 'm';
  }

  write(line: string): void {
    this.lines.push(line);
    this.length += line.length;
  }

  /** Values of 64 bits, and those that are used with them, go in pieces of half as many lanes. */
  lanesInPiece(isHalf: boolean): number {
    return isHalf ? this.vectorLanes / 2 : this.vectorLanes;
  }

  pieceIndices(isHalf: boolean): number[] {
    return range(this.lanes / this.lanesInPiece(isHalf));
  }

  /** Shifts a mask so that it starts with the piece's lanes. */
  maskForPiece(mask: string, index: number, isHalf: boolean): string {
    return index === 0 ? mask : `(${mask} >> ${index * this.lanesInPiece(isHalf)})`;
  }

  scalarOf(operand: Operand, value: Affine): Scalar {
    const base = this.nameOf(operand);
    return { value, base, wrapped: value.wrap ? `${base}_wrapped` : '0' };
  }

  /** The bits of some of the operand's lanes, as a vector. */
  piece(operand: Operand, index: number, isHalf = operand.width === 64): string {
    if (operand.width === 1) return this.maskForPiece(this.nameOf(operand), index, isHalf);
    const value = this.valueOf(operand);
    if (value !== 'varying') {
      return this.#spread(this.scalarOf(operand, value), operand.width, index, isHalf);
    }
    if (operand.width === 64 || !isHalf) return this.partOf(operand, index);
    return `half<${index % 2}>(${this.partOf(operand, index >> 1)})`;
  }

  #spread({ value, base, wrapped }: Scalar, width: Width, index: number, isHalf: boolean): string {
    const count = this.lanesInPiece(isHalf);
    const offsets = value.offsets.slice(index * count, (index + 1) * count);
    const list = offsets.map((offset) => literal(offset, width)).join(', ');
    const vector = `(${vectorType(`u${width}`, isHalf)}{${list}} + ${base})`;
    if (value.wrap === 0n) return vector;
    const mask = this.maskForPiece(wrapped, index, isHalf);
    return `select(${mask}, ${vector} + ${literal(value.wrap, width)}, ${vector})`;
  }

  assignPredicate(register: Register, mask: string): void {
    const name = this.nameOf(register);
    const blended = `${name} ^= (${name} ^ (${mask})) & m;`;
    this.write(this.mustBlend(register) ? blended : `${name} = ${mask};`);
  }

  assignScalar(register: Register, scalar: Scalar): void {
    const { width } = register;
    const own = this.valueOf(register);
    if (own === 'varying') {
      const copy = { ...scalar, base: 'base', wrapped: 'wrapped' };
      this.write(`{ const u${width} base = ${scalar.base}; const u32 wrapped = ${scalar.wrapped};`);
      this.assignPieces(register, (index) => this.#spread(copy, width, index, width === 64));
      this.write('}');
      return;
    }
    const { base, wrapped } = this.scalarOf(register, own);
    this.write(`${base} = ${scalar.base};${own.wrap ? ` ${wrapped} = ${scalar.wrapped};` : ''}`);
  }

  /** Every piece is worked out before any is assigned, since they may read the same register. */
  assignPieces(
    register: Register,
    pieceAt: (index: number) => string,
    isHalf = register.width === 64,
  ): void {
    const isWide = register.width === 64;
    const parts = this.pieceIndices(isWide).map((index) =>
      isHalf === isWide ? pieceAt(index) : `join(${pieceAt(2 * index)}, ${pieceAt(2 * index + 1)})`,
    );
    const assign = (value: string, index: number): string => {
      const part = this.partOf(register, index);
      if (!this.mustBlend(register)) return `${part} = ${value};`;
      return `${part} = ${this.blend}(${this.maskForPiece('m', index, isWide)}, ${value}, ${part});`;
    };
    if (parts.length === 1) {
      this.write(assign(parts[0], 0));
      return;
    }
    const values = parts.map((part, index) => `t${index} = ${part}`).join(', ');
    const assignments = parts.map((_, index) => assign(`t${index}`, index)).join(' ');
    this.write(`{ const ${partType(register.width)} ${values}; ${assignments} }`);
  }

  /** Puts operands in `io`, for a function that takes Lanes. Its results will follow them there. */
  pass(operands: readonly Operand[], resultCount: number): void {
    this.ioLength = Math.max(this.ioLength, operands.length + resultCount);
    operands.forEach((operand, slot) => {
      const { width } = operand;
      const stores = this.pieceIndices(width === 64).map(
        (index) => `${ioPart(slot, width, index)} = ${this.piece(operand, index)};`,
      );
      this.write(
        width === 1 ? `io[${slot}].predicate = ${this.nameOf(operand)};` : stores.join(' '),
      );
    });
  }

  /** Takes results from `io`. If they are uniform, the first active lane speaks for all. */
  receive(results: readonly Register[], firstSlot: number, value: Value): void {
    const lane = `__builtin_ctz(${this.mask})`;
    results.forEach((result, at) => {
      const { width } = result;
      const lanes = `io[${firstSlot + at}]`;
      if (width === 1) {
        const mask = `${lanes}.predicate`;
        this.assignPredicate(result, value === 'varying' ? mask : `-(${mask} >> ${lane} & 1)`);
      } else if (value === 'varying') {
        this.assignPieces(result, (index) => ioPart(firstSlot + at, width, index));
      } else {
        const base = `${lanes}.${width === 64 ? 'wide' : 'narrow'}[${lane}]`;
        this.assignScalar(result, { value, base, wrapped: '0' });
      }
    });
  }
}

export const vectorType = (type: string, isHalf: boolean): string => `${isHalf ? 'h' : 'v'}${type}`;

export const partType = (width: Width): string => vectorType(`u${width}`, width === 64);

const ioPart = (slot: number, width: Width, index: number): string =>
  `((${partType(width)}*)&io[${slot}])[${index}]`;
