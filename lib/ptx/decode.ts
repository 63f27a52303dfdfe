// Turns the functions of a module into IR.
import { InvalidPtx, UnsupportedPtx } from './errors.js';
import { FunctionBuilder } from './function-builder.js';
import { obtain, reachable } from './graph.js';
import { sizeOfRegister } from './instructions/calls.js';
import { decodeInstruction } from './instructions/index.js';
import { move, select } from './instructions/primitives.js';
import { type Block, newBlock, type Register, type Slot, terminate } from './ir.js';
import type { FunctionSyntax, InstructionSyntax, ModuleSyntax } from './syntax/tree.js';

export interface DecodedFunction extends Pick<
  FunctionBuilder,
  'frame' | 'top' | 'usesAlloca' | 'frameLayout' | 'argumentLayout'
> {
  /** The entry comes first. */
  readonly blocks: readonly Block[];
  /** Where a device function's parameters and results are in its frame. */
  readonly parameters: readonly Slot[];
  readonly results: readonly Slot[];
}

export interface DecodedModule {
  readonly functions: ReadonlyMap<FunctionSyntax, DecodedFunction>;
  /** The functions that may be called through a pointer, each with the number that stands for it. */
  readonly addresses: ReadonlyMap<FunctionSyntax, bigint>;
}

/** Function addresses are small, so that reading through one faults, and even, as C++ requires. */
const addressNumber = (index: number): bigint => BigInt(16 * (index + 1));

export function decodeModule(module: ModuleSyntax): DecodedModule {
  const addresses = new Map<FunctionSyntax, bigint>();
  const addressOf = (callee: FunctionSyntax): bigint =>
    obtain(addresses, callee, () => addressNumber(addresses.size));
  for (const { target } of module.variables.flatMap(({ relocations }) => relocations)) {
    if (target.kind === 'function') addressOf(target);
  }
  const defined = module.functions.filter(({ body }) => body);
  const functions = new Map(
    defined.map((syntax) => [syntax, decodeFunction(new FunctionBuilder(syntax, addressOf))]),
  );
  return { functions, addresses };
}

function decodeFunction(builder: FunctionBuilder): DecodedFunction {
  const { syntax, frame, top, frameLayout, argumentLayout, block: entry } = builder;
  const [parameters, results] = [syntax.parameters, syntax.results].map((formals) =>
    formals.map((formal) => {
      if (formal.kind === 'variable') {
        return (syntax.isKernel ? argumentLayout : frameLayout).slotOf(formal, formal);
      }
      if (syntax.isKernel) throw new InvalidPtx(syntax.line, `${formal.name} must be a .param`);
      return frameLayout.slotOf(formal, sizeOfRegister(formal.bits));
    }),
  );
  passRegisters(builder, syntax.parameters, 'loadLocal');

  for (const statement of syntax.body ?? []) {
    if (statement.kind === 'instruction') {
      builder.statement = statement;
      builder.place =
        statement.ownLines?.[0] ?? statement.place ?? `line ${statement.line} of the PTX`;
      decodeGuarded(statement, builder);
    } else {
      const labelled = builder.blockAt(statement);
      builder.end({ kind: 'jump' }, labelled);
      builder.block = labelled;
    }
  }
  builder.statement = undefined;
  builder.end({ kind: 'return' });

  const blocks = [...reachable([entry], (block) => block.successors)];
  for (const block of blocks.filter(({ terminator }) => terminator.kind === 'return')) {
    builder.block = block;
    passRegisters(builder, syntax.results, 'storeLocal');
  }
  const { usesAlloca } = builder;
  return { blocks, parameters, results, frame, top, usesAlloca, frameLayout, argumentLayout };
}

/** A parameter or a result that is a register travels through the frame like any other. */
function passRegisters(
  builder: FunctionBuilder,
  formals: FunctionSyntax['parameters'],
  access: 'loadLocal' | 'storeLocal',
): void {
  for (const formal of formals) {
    if (formal.kind !== 'register') continue;
    const size = sizeOfRegister(formal.bits);
    const { offset } = builder.frameLayout.slotOf(formal, size);
    if (formal.bits === 1 || formal.bits === 128) refuse(builder, `the parameter ${formal.name}`);
    else builder[access](builder.registerFor(formal), builder.frame, offset, size.bytes);
  }
}

function refuse(builder: FunctionBuilder, what: string): void {
  builder.emit({ kind: 'unsupported', what }, [], []);
}

function decodeOrRefuse(syntax: InstructionSyntax, builder: FunctionBuilder): void {
  const { block } = builder;
  try {
    decodeInstruction(syntax, builder);
  } catch (error) {
    if (!(error instanceof UnsupportedPtx)) throw error;
    // A decoder may have ended the block, as `ret` does, and nothing would reach a refusal after that.
    builder.block = block;
    refuse(builder, error.message);
  }
}

/** The IR has no guards. Arithmetic gets a select, and anything else a branch around it. */
function decodeGuarded(syntax: InstructionSyntax, builder: FunctionBuilder): void {
  if (syntax.guard === undefined) {
    decodeOrRefuse(syntax, builder);
    return;
  }
  const { predicate, isNegated } = syntax.guard;
  if (predicate.bits !== 1) throw new InvalidPtx(syntax.line, `${predicate.name} is no predicate`);
  const guard = builder.registerFor(predicate);
  const inOrder = <T>(ifTaken: T, ifSkipped: T): T[] =>
    isNegated ? [ifSkipped, ifTaken] : [ifTaken, ifSkipped];

  const [before, guarded] = [builder.block, newBlock()];
  builder.block = guarded;
  decodeOrRefuse(syntax, builder);
  const { instructions } = guarded;
  if (builder.block !== guarded || instructions.some((each) => each.operation.kind !== 'compute')) {
    builder.continueAfter({ kind: 'jump' });
    terminate(before, { kind: 'branch', condition: guard }, ...inOrder(guarded, builder.block));
    return;
  }

  builder.block = before;
  const copyOf = (value: Register): Register => builder.compute(move(value.width), value);
  const condition = copyOf(guard);
  const written = [...new Set(instructions.flatMap(({ results }) => results))];
  const earlier = written.map(copyOf);
  before.instructions.push(...instructions);
  written.forEach((result, at) => {
    builder.emit(select(result.width), [result], [condition, ...inOrder(result, earlier[at])]);
  });
}
