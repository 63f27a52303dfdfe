// Joins a kernel and the functions that it can reach into one graph of blocks. A call becomes a copy
// of the function, or else a jump to its one shared copy, which returns by testing who called it.
import { CallGraph, callIn } from '../call-graph.js';
import type { DecodedFunction } from '../decode.js';
import { BlockBuilder, roundUp, STACK_BYTES } from '../function-builder.js';
import { lookUp, obtain, reachable } from '../graph.js';
import { add, compare, move, select, sub } from '../instructions/primitives.js';
import {
  type Block,
  type Call,
  constant,
  isRegister,
  mapInstruction,
  mapTerminator,
  newBlock,
  type Operand,
  type Register,
  register,
  type Slot,
  special,
  terminate,
} from '../ir.js';
import type { Kernel } from '../kernel.js';
import { type Liveness, Uses } from '../liveness.js';

/** Copies of functions may add this many instructions to a kernel. */
const COPYING_BUDGET = 3000;
/** A saved register takes this much of the stack. */
const WORD = 8;
/** kSlackAfterThread of prelude/ptx/checks.h. */
const CHECKED_SLACK = 256;

/** A copy of a function, with registers of its own. */
interface Instance {
  readonly decoded: DecodedFunction;
  readonly entry: Block;
  /** Every return leads here. */
  readonly exit: Block;
  /** Holds the index, in `continuations`, of where to go on after the return. */
  readonly caller: Register;
  readonly continuations: Block[];
  readonly blocks: ReadonlyMap<Block, Block>;
  readonly rename: (original: Register) => Register;
}

const sizeOf = ({ blocks }: DecodedFunction): number =>
  blocks.reduce((size, block) => size + block.instructions.length + 1, 0);

export function expandCalls(kernel: Kernel): void {
  const graph = new CallGraph(kernel.module, kernel.syntax);
  kernel.localBytes = graph.localBytes();
  if (kernel.request.isChecked && kernel.localBytes > 0) kernel.localBytes += CHECKED_SLACK;
  kernel.blocks = [...reachable([new Expansion(graph).run()], (block) => block.successors)];
}

class Expansion {
  readonly #graph: CallGraph;
  readonly #instances: Instance[] = [];
  readonly #shared = new Map<DecodedFunction, Instance>();
  readonly #liveness = new Map<DecodedFunction, Liveness>();
  #budget = COPYING_BUDGET;

  constructor(graph: CallGraph) {
    this.#graph = graph;
  }

  /** Returns the entry. */
  run(): Block {
    const start = newBlock();
    this.#enter(new BlockBuilder(start), this.#instantiate(this.#graph.root), special('localBase'));
    for (const instance of this.#instances) {
      for (const original of instance.decoded.blocks) this.#expandCall(instance, original);
    }
    this.#instances.forEach(writeReturn);
    return start;
  }

  #instantiate(decoded: DecodedFunction): Instance {
    const registers = new Map<Register, Register>();
    const rename = (old: Register): Register => obtain(registers, old, () => ({ ...old }));
    const map = (operand: Operand): Operand => (isRegister(operand) ? rename(operand) : operand);
    const blocks = new Map(decoded.blocks.map((block) => [block, newBlock()]));
    const exit = newBlock();
    for (const [{ instructions, terminator, successors }, copy] of blocks) {
      copy.instructions = instructions.map((instruction) => mapInstruction(instruction, map));
      const copies = successors.map((block) => lookUp(blocks, block));
      if (terminator.kind === 'return') terminate(copy, { kind: 'jump' }, exit);
      else terminate(copy, mapTerminator(terminator, map), ...copies);
    }
    const [entry, caller] = [lookUp(blocks, decoded.blocks[0]), register('caller', 32)];
    const instance = { decoded, entry, exit, caller, continuations: [], blocks, rename };
    this.#instances.push(instance);
    return instance;
  }

  #instanceOf(decoded: DecodedFunction): Instance {
    if (this.#graph.callEachOther(decoded, decoded) || sizeOf(decoded) > this.#budget) {
      return obtain(this.#shared, decoded, () => this.#instantiate(decoded));
    }
    this.#budget -= sizeOf(decoded);
    return this.#instantiate(decoded);
  }

  /** Leaves the builder where the function returns to. */
  #enter(builder: BlockBuilder, callee: Instance, frame: Operand): void {
    const { decoded, rename, continuations } = callee;
    const bytes = constant(this.#graph.frameBytes(decoded), 64);
    const continuation = newBlock();
    builder.emit(move(64), [rename(decoded.frame)], [frame]);
    builder.emit(add(64), [rename(decoded.top)], [rename(decoded.frame), bytes]);
    builder.emit(move(32), [callee.caller], [constant(continuations.push(continuation) - 1)]);
    builder.end({ kind: 'jump' }, callee.entry);
    builder.block = continuation;
  }

  #expandCall(instance: Instance, original: Block): void {
    const call = callIn(original);
    if (call === undefined) return;
    const block = lookUp(instance.blocks, original);
    const [{ operands, place }] = block.instructions.splice(-1);
    const [next] = block.successors;
    const builder = new BlockBuilder(block);
    builder.place = place;
    for (const { decoded, address } of this.#graph.candidatesFor(call)) {
      const otherwise = newBlock();
      if (address !== undefined) {
        const condition = builder.compute(compare('ne', 'u64'), operands[0], constant(address, 64));
        builder.continueAfter({ kind: 'branch', condition }, otherwise);
      }
      this.#writeCall(builder, call, instance, decoded, original.successors[0]);
      builder.end({ kind: 'jump' }, next);
      builder.block = otherwise;
    }
    builder.end({ kind: 'fault', reason: 'it called an invalid function pointer', place });
  }

  #writeCall(
    builder: BlockBuilder,
    call: Call,
    caller: Instance,
    decoded: DecodedFunction,
    after: Block,
  ): void {
    const callee = this.#instanceOf(decoded);
    const [frame, top] = [caller.decoded.frame, caller.decoded.top].map(caller.rename);
    // A call that may come back into the caller would overwrite its registers.
    const saved = this.#graph.callEachOther(decoded, caller.decoded)
      ? [...new Set([frame, top, caller.caller, ...this.#liveAt(caller, after)])]
      : [];
    const savedBytes = constant(roundUp(saved.length * WORD, this.#graph.alignment), 64);
    const calleeFrame = builder.compute(add(64), top, savedBytes);
    if (saved.length > 0) builder.checkStack(calleeFrame);
    saved.forEach((value, at) => {
      save(builder, value, top, at * WORD);
    });
    copySlots(builder, frame, call.arguments, calleeFrame, decoded.parameters);
    this.#enter(builder, callee, calleeFrame);

    const leftFrame = builder.compute(move(64), callee.rename(decoded.frame));
    const savedAt = builder.compute(sub(64), leftFrame, savedBytes);
    saved.forEach((value, at) => {
      restore(builder, value, savedAt, at * WORD);
    });
    copySlots(builder, leftFrame, decoded.results, frame, call.results);
  }

  #liveAt({ decoded, rename }: Instance, block: Block): Register[] {
    const liveness = obtain(this.#liveness, decoded, () => new Uses(decoded.blocks).liveness);
    return [...lookUp(liveness, block)].map(rename);
  }
}

function writeReturn({ exit, caller, continuations }: Instance): void {
  const builder = new BlockBuilder(exit);
  continuations.slice(0, -1).forEach((continuation, at) => {
    const condition = builder.compute(compare('eq', 'u32'), caller, constant(at));
    builder.continueAfter({ kind: 'branch', condition }, continuation);
  });
  builder.end({ kind: 'jump' }, ...continuations.slice(-1));
}

function save(builder: BlockBuilder, value: Register, base: Operand, offset: number): void {
  const bits =
    value.width === 1 ? builder.compute(select(32), value, constant(1), constant(0)) : value;
  builder.storeLocal(bits, base, offset, value.width === 64 ? 8 : 4);
}

function restore(builder: BlockBuilder, value: Register, base: Operand, offset: number): void {
  const bits = value.width === 1 ? register('t', 32) : value;
  builder.loadLocal(bits, base, offset, value.width === 64 ? 8 : 4);
  if (bits !== value) builder.emit(compare('ne', 'u32'), [value], [bits, constant(0)]);
}

function copySlots(
  builder: BlockBuilder,
  fromFrame: Operand,
  from: readonly Slot[],
  toFrame: Operand,
  to: readonly Slot[],
): void {
  from.forEach((source, index) => {
    const total = Math.min(source.bytes, to[index].bytes, STACK_BYTES);
    for (let done = 0; done < total;) {
      const bytes = ([8, 4, 2] as const).find((size) => size <= total - done) ?? 1;
      const value = register('t', bytes === 8 ? 64 : 32);
      builder.loadLocal(value, fromFrame, source.offset + done, bytes);
      builder.storeLocal(value, toFrame, to[index].offset + done, bytes);
      done += bytes;
    }
  });
}
