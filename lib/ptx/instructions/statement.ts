// One PTX instruction while it is being decoded. A decoder takes its modifiers and operands from
// here, and writes IR. Whatever it does not take is an error, so that nothing is silently ignored.
import { InvalidPtx, UnsupportedPtx } from '../errors.js';
import {
  type Compute,
  constant,
  type Operand,
  type Operation,
  type Register,
  register,
  type Width,
  widthOf,
} from '../ir.js';
import type { FunctionBuilder } from '../function-builder.js';
import { singleBits } from '../syntax/literals.js';
import type { DeclaredRegister, InstructionSyntax, OperandSyntax, Space } from '../syntax/tree.js';
import { add, extend, move, not, truncate } from './primitives.js';
import { readSpecial } from './special-registers.js';

export type Decoder = (statement: Statement) => void;

/** Decoders by opcode. A key may go on with modifiers, as 'cp.async' does; the longest key wins. */
export type Decoders = Readonly<Record<string, Decoder>>;

/** An operand's place among the instruction's, or a part of one, as `items` gives. */
type Which = number | OperandSyntax;

/** A base, and an offset in bytes. In shared memory the base has 32 bits, and elsewhere 64. */
export interface Location {
  readonly base: Operand;
  readonly offset: number;
}

/** The bits in a value of a PTX type: 32 for 'f32', 'f16x2' and 'tf32'. */
export function bitsOf(type: string): number {
  const [, bits = '', exponent = '', mantissa = '', count = '1'] =
    /^(?:[a-z]+(\d+)|u?e(\d)m(\d))(?:x(\d))?$/.exec(type) ?? [];
  if (type === 'pred') return 1;
  return Number(count) * (bits ? Number(bits) : Number(exponent) + Number(mantissa) > 3 ? 8 : 4);
}

/** The width of the register that holds so many bits. */
export const widthFor = (bits: number): Width => (bits === 1 ? 1 : bits > 32 ? 64 : 32);

const SPACES = ['global', 'const', 'shared', 'shared::cta', 'local', 'param'] as const;

/** An integer type and a float type, in either order. */
const MISMATCH = /^[su]\d+ f(?:32|64)$|^f(?:32|64) [su]\d+$/;

export class Statement {
  readonly syntax: InstructionSyntax;
  readonly builder: FunctionBuilder;
  readonly #modifiers: string[];
  readonly #unread: Set<number>;

  /** `modifiers` are those that the decoder's key has left over. */
  constructor(syntax: InstructionSyntax, modifiers: readonly string[], builder: FunctionBuilder) {
    this.syntax = syntax;
    this.builder = builder;
    this.#modifiers = [...modifiers];
    this.#unread = new Set(syntax.operands.keys());
  }

  get spelling(): string {
    return [this.syntax.opcode, ...this.syntax.modifiers].join('.');
  }

  get operandCount(): number {
    return this.syntax.operands.length;
  }

  unsupported(what = `the instruction ${this.spelling}`): UnsupportedPtx {
    return new UnsupportedPtx(what);
  }

  invalid(problem: string): InvalidPtx {
    return new InvalidPtx(this.syntax.line, `${this.spelling} ${problem}`);
  }

  /** An unknown modifier may change the operands, which would then seem damaged. So call this first. */
  refuseOtherModifiers(): void {
    if (this.#modifiers.length > 0) throw this.unsupported();
  }

  /** Throws if the decoder has left anything unread. */
  finish(): void {
    this.refuseOtherModifiers();
    if (this.#unread.size > 0) throw this.invalid('has too many operands');
  }

  /** Takes the first modifier that is one of these, if there is one. */
  option<const T extends string>(...choices: readonly T[]): T | undefined {
    const at = this.#modifiers.findIndex((modifier) => choices.includes(modifier as T));
    return at < 0 ? undefined : (this.#modifiers.splice(at, 1)[0] as T);
  }

  flag(name: string): boolean {
    return this.option(name) !== undefined;
  }

  /** Takes the first modifier that is one of these. With none, the instruction is unsupported. */
  choice<const T extends string>(...choices: readonly T[]): T {
    const chosen = this.option(...choices);
    if (chosen === undefined) throw this.unsupported();
    return chosen;
  }

  /** Takes the state space. With none, addresses are generic. */
  space(): Space | 'generic' {
    const space = this.option(...SPACES, 'param::entry', 'param::func') ?? 'generic';
    return space.split('::')[0] as Space | 'generic';
  }

  operand(which: Which): OperandSyntax {
    if (typeof which !== 'number') return which;
    this.#unread.delete(which);
    const operand = this.syntax.operands.at(which);
    if (operand === undefined) throw this.invalid('has too few operands');
    if (operand.kind === 'foreign') throw this.unsupported(operand.what);
    return operand;
  }

  /** The parts of `{a, b}` or `a|b`. Any other operand is its own only part. */
  items(which: Which, count?: number): readonly OperandSyntax[] {
    const operand = this.operand(which);
    const items = operand.kind === 'vector' || operand.kind === 'pair' ? operand.items : [operand];
    if (items.length === (count ?? items.length)) return items;
    throw this.invalid(`needs a vector of ${count ?? 0}, but has one of ${items.length}`);
  }

  /** The value of an operand that must be an integer literal. */
  literal(which: Which): number {
    const operand = this.operand(which);
    if (operand.kind !== 'integer') throw this.invalid('needs an integer constant');
    return Number(operand.value);
  }

  /**
   * Reads an operand as a PTX type, such as 'f32' or 'b16'. `mayBeWider` is for `ld`, `st` and `cvt`,
   * which take the low bits of a wider register.
   */
  source(which: Which, type: string, mayBeWider = false): Operand {
    const operand = this.operand(which);
    const width = widthFor(bitsOf(type));
    const narrowed = (value: Operand): Operand =>
      value.width > width ? this.compute(truncate, value) : value;
    switch (operand.kind) {
      case 'register':
        this.#checkRegister(operand, type, mayBeWider);
        return narrowed(this.builder.registerFor(operand));
      case 'not':
        if (type !== 'pred') break;
        return this.compute(not(1), this.source(operand.operand, 'pred'));
      case 'integer':
        if (type === 'pred') return constant(operand.value === 0n ? 0 : 1, 1);
        if (/^b?f\d/.test(type)) break;
        return constant(operand.value, width);
      case 'float':
        return this.#float(operand.bits, operand.width, type);
      case 'special': {
        const value = readSpecial(this.builder, operand.name, width);
        if (width === 1 && value.width !== 1) break;
        return value.width < width ? this.compute(extend('u32', 64), value) : narrowed(value);
      }
      case 'variable':
      case 'function':
        if (bitsOf(type) < 32) break;
        return this.builder.addressOf(operand, width);
      case 'offset':
        return this.compute(
          add(width),
          this.source(operand.base, type),
          constant(operand.offset, width),
        );
      case 'foreign':
        throw this.unsupported(operand.what);
      default:
    }
    throw this.invalid(`has an operand that is no .${type} value`);
  }

  /** The register that an operand names as a destination. */
  target(which: Which, type: string, mayBeWider = false): Register {
    const operand = this.operand(which);
    if (operand.kind === 'sink') return register('sink', widthFor(bitsOf(type)));
    if (operand.kind === 'foreign') throw this.unsupported(operand.what);
    if (operand.kind !== 'register') throw this.invalid('needs a register to write to');
    this.#checkRegister(operand, type, mayBeWider);
    return this.builder.registerFor(operand);
  }

  /** Reads `[base+offset]` as an address in that space. */
  location(which: Which, space: Space | 'generic'): Location {
    const operand = this.operand(which);
    if (operand.kind !== 'address' && operand.kind !== 'offset') {
      throw this.invalid('needs an address in brackets');
    }
    const { base } = operand;
    const offset = Number(BigInt.asIntN(32, operand.offset));
    if (BigInt(offset) !== operand.offset) throw this.invalid('has an offset of more than 32 bits');
    if (base.kind === 'variable' && base.space !== space) {
      if (space !== 'generic' || base.space === 'param') {
        throw this.invalid(`names ${base.name}, which is .${base.space}`);
      }
      if (base.space === 'shared')
        return { base: this.toGeneric(this.source(base, 'u32')), offset };
    }
    if (base.kind === 'integer' && space === 'param') throw this.invalid('names no parameter');
    if (base.kind === 'variable' && space === 'param' && base.bytes > 0) {
      if (offset < 0 || offset >= base.bytes) throw this.invalid(`reaches outside ${base.name}`);
    }
    if (space === 'shared') return { base: this.source(base, 'u32', true), offset };
    if (base.kind === 'register' && base.bits === 32) {
      throw this.unsupported(`a 32-bit address in ${space} memory`);
    }
    return { base: this.source(base, 'u64'), offset };
  }

  /** Reads `[base+offset]` in that space, and gives the host's address for it. */
  hostAddress(which: Which, space: Space | 'generic'): Operand {
    const { base, offset } = this.location(which, space);
    const { width } = base;
    const address = offset === 0 ? base : this.compute(add(width), base, constant(offset, width));
    return space === 'shared' ? this.toGeneric(address) : address;
  }

  /** The generic form of an address in shared memory. */
  toGeneric(shared: Operand): Operand {
    return this.builder.toGeneric(shared);
  }

  /** Adds an instruction. With `members`, it first waits for the lanes in that mask. */
  emit(operation: Operation, results: Register[], operands: Operand[], members?: Operand): void {
    this.builder.emit(operation, results, operands, members);
  }

  /** Computes into a new register. */
  compute(operation: Compute, ...operands: Operand[]): Register {
    return this.builder.compute(operation, ...operands);
  }

  /** Computes into `target`. A signed result is extended with its sign to fill a wider register. */
  assign(target: Register, operation: Compute, ...operands: Operand[]): void {
    if (target.width === widthOf(operation.result)) {
      this.emit(operation, [target], operands);
      return;
    }
    const from = operation.result.startsWith('s') ? 's32' : 'u32';
    this.emit(extend(from, 64), [target], [this.compute(operation, ...operands)]);
  }

  copy(target: Register, value: Operand): void {
    this.assign(target, move(value.width), value);
  }

  #checkRegister(declared: DeclaredRegister, type: string, mayBeWider: boolean): void {
    const { name, bits } = declared;
    const wanted = bitsOf(type);
    if (bits !== wanted && !(mayBeWider && bits > wanted && wanted > 1)) {
      throw this.invalid(`cannot use ${name}, of ${bits} bits, as .${type}`);
    }
    // NVIDIA's assembler lets a vector mix integers and floats, but no other operand.
    const isSpelled =
      this.syntax.modifiers.includes(type) && this.syntax.operands.includes(declared);
    if (isSpelled && MISMATCH.test(`${declared.type} ${type}`)) {
      throw this.invalid(`cannot use ${name}, which is .${declared.type}, as .${type}`);
    }
    if (bits === 128) throw this.unsupported();
  }

  #float(bits: bigint, width: 32 | 64, type: string): Operand {
    if (type === `f${width}` || type === `b${width}`) return constant(bits, width);
    // NVIDIA's assembler takes the bits unconverted, which is unlikely to be what was meant.
    if (type === 'f64') throw this.unsupported(`a 0f constant in ${this.spelling}`);
    if (type !== 'f32') throw this.invalid(`cannot take that float as .${type}`);
    return constant(singleBits({ kind: 'float', bits, width }));
  }
}
