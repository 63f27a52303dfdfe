// Collects the IR of one function while its instructions are decoded.
import { UnsupportedPtx } from './errors.js';
import { add, compare, extend, sub } from './instructions/primitives.js';
import {
  type Access,
  type Block,
  type Compute,
  constant,
  newBlock,
  type Operand,
  type Operation,
  type Register,
  register,
  type Slot,
  special,
  type Terminator,
  terminate,
  type Width,
  widthOf,
} from './ir.js';
import type {
  DeclaredRegister,
  FunctionSyntax,
  InstructionSyntax,
  Label,
  Variable,
} from './syntax/tree.js';

/** The local memory that a GPU allows each thread. */
export const STACK_BYTES = 512 << 10;

export const roundUp = (value: number, unit: number): number => Math.ceil(value / unit) * unit;

/** Lays variables out one after another. */
export class Layout<Key> {
  readonly slots = new Map<Key, Slot>();
  bytes = 0;
  alignment = 1;

  slotOf(key: Key, size: { bytes: number; alignment: number }): Slot {
    let slot = this.slots.get(key);
    if (slot === undefined) {
      slot = { offset: roundUp(this.bytes, size.alignment), bytes: size.bytes };
      this.slots.set(key, slot);
      this.bytes = slot.offset + slot.bytes;
      this.alignment = Math.max(this.alignment, size.alignment);
    }
    return slot;
  }
}

const LOCAL = { space: 'local', isSigned: false, isVolatile: false } as const;

/** Appends instructions to a block. */
export class BlockBuilder {
  block: Block;
  /** The place of the instructions that are added from now on. */
  place = '';
  /** What they are decoded from. */
  statement: InstructionSyntax | undefined;

  constructor(block: Block) {
    this.block = block;
  }

  emit(operation: Operation, results: Register[], operands: Operand[], members?: Operand): void {
    if (operation.kind === 'compute') checkWidths(operation, results, operands);
    const { place, statement: syntax } = this;
    this.block.instructions.push({ operation, results, operands, members, place, syntax });
  }

  compute(operation: Compute, ...operands: Operand[]): Register {
    const result = register('t', widthOf(operation.result));
    this.emit(operation, [result], operands);
    return result;
  }

  /** Ends the block with a terminator whose last successor is a new block, and goes on there. */
  continueAfter(terminator: Terminator, ...otherSuccessors: Block[]): void {
    const next = newBlock();
    terminate(this.block, terminator, ...otherSuccessors, next);
    this.block = next;
  }

  faultIf(condition: Operand, reason: string): void {
    const fault = newBlock();
    terminate(fault, { kind: 'fault', reason, place: this.place });
    this.continueAfter({ kind: 'branch', condition }, fault);
  }

  /** Faults if the thread's local memory ends before `top`. */
  checkStack(top: Operand): void {
    const used = this.compute(sub(64), top, special('localBase'));
    const isOver = this.compute(compare('gt', 'u64'), used, constant(STACK_BYTES, 64));
    this.faultIf(isOver, 'its stack overflowed');
  }

  /** Reads an unsigned value from local memory. */
  loadLocal(result: Register, base: Operand, offset: number, bytes: Access['bytes']): void {
    this.emit({ ...LOCAL, kind: 'load', offset, bytes }, [result], [base]);
  }

  storeLocal(value: Operand, base: Operand, offset: number, bytes: Access['bytes']): void {
    this.emit({ ...LOCAL, kind: 'store', offset, bytes }, [], [base, value]);
  }

  /** Ends the block. Only a label can lead to what follows. */
  end(terminator: Terminator, ...successors: Block[]): void {
    terminate(this.block, terminator, ...successors);
    this.block = newBlock();
  }
}

/** A mismatch is a mistake in a decoder, which the C++ compiler might hide by converting. */
function checkWidths(operation: Compute, results: Register[], operands: Operand[]): void {
  const expected = [operation.result, ...operation.operands].map(widthOf).join();
  const actual = [...results, ...operands].map(({ width }) => width).join();
  if (actual !== expected) throw new Error(`${operation.name} takes ${expected}, not ${actual}.`);
}

export class FunctionBuilder extends BlockBuilder {
  readonly syntax: FunctionSyntax;
  /** Holds the address of the frame, which has the function's local and parameter variables. */
  readonly frame = register('frame', 64);
  /** Holds the address just past the frame, and past whatever `alloca` has added to it. */
  readonly top = register('top', 64);
  usesAlloca = false;
  readonly frameLayout = new Layout<object>();
  /** Where a kernel's parameters lie among its arguments. */
  readonly argumentLayout = new Layout<Variable>();
  /** The carry flag of `add.cc` and its kin, as 0 or 1. */
  readonly carry = register('carry', 32);
  readonly #registers = new Map<DeclaredRegister, Register[]>();
  readonly #blocks = new Map<Label, Block>();
  readonly #addressOfFunction: (callee: FunctionSyntax) => bigint;

  constructor(syntax: FunctionSyntax, addressOfFunction: (callee: FunctionSyntax) => bigint) {
    super(newBlock());
    this.syntax = syntax;
    this.#addressOfFunction = addressOfFunction;
  }

  /** A 128-bit register has two parts, with the low one first. Any other has one. */
  partsOf(declared: DeclaredRegister): Register[] {
    const { name, bits } = declared;
    let parts = this.#registers.get(declared);
    if (parts === undefined) {
      const width = bits === 1 ? 1 : bits > 32 ? 64 : 32;
      parts = Array.from({ length: bits === 128 ? 2 : 1 }, () => register(name, width));
      this.#registers.set(declared, parts);
    }
    return parts;
  }

  registerFor(declared: DeclaredRegister): Register {
    return this.partsOf(declared)[0];
  }

  blockAt(label: Label): Block {
    const block = this.#blocks.get(label) ?? newBlock();
    this.#blocks.set(label, block);
    return block;
  }

  /** The address of a variable within its own state space, or that of a function. */
  addressOf(symbol: Variable | FunctionSyntax, width: Width): Operand {
    if (symbol.kind === 'variable' && symbol.space === 'shared') {
      const address: Operand = { kind: 'address', variable: symbol, width: 32 };
      return width === 32 ? address : this.compute(extend('u32', 64), address);
    }
    if (width !== 64) throw new UnsupportedPtx(`a 32-bit address of ${symbol.name}`);
    if (symbol.kind === 'function') {
      if (symbol.isKernel) throw new UnsupportedPtx('a launch from a kernel');
      return constant(this.#addressOfFunction(symbol), 64);
    }
    if (symbol.space === 'global' || symbol.space === 'const') {
      if (symbol.isExtern) throw new UnsupportedPtx(`${symbol.name}, a variable of another module`);
      return { kind: 'address', variable: symbol, width };
    }
    const argument = this.argumentLayout.slots.get(symbol);
    const { offset } = argument ?? this.frameLayout.slotOf(symbol, symbol);
    return this.compute(
      add(64),
      argument ? special('arguments') : this.frame,
      constant(offset, 64),
    );
  }

  toGeneric(shared: Operand): Operand {
    return this.compute(add(64), special('sharedBase'), this.compute(extend('s32', 64), shared));
  }
}
