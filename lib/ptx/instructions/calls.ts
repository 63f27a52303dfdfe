// call. Arguments and results lie in the caller's frame, from where passes/expand-calls.ts copies them.
import { type Access, type Register, register, type Slot } from '../ir.js';
import type { FunctionSyntax, OperandSyntax } from '../syntax/tree.js';
import { LIBRARY } from './routines/index.js';
import type { Decoders, Statement } from './statement.js';

/** The memory that a register takes when it is passed. */
export function sizeOfRegister(bits: number): { bytes: Access['bytes']; alignment: number } {
  const bytes = bits > 32 ? 8 : 4;
  return { bytes, alignment: bytes };
}

/** A register or a constant gets a slot of its own. */
function slotOf(s: Statement, operand: OperandSyntax, bits = bitsIn(operand)): Slot {
  const { frameLayout } = s.builder;
  if (operand.kind !== 'variable') return frameLayout.slotOf({}, sizeOfRegister(bits));
  if (operand.space === 'param' && !s.builder.argumentLayout.slots.has(operand)) {
    return frameLayout.slotOf(operand, operand);
  }
  throw s.invalid(`cannot pass ${operand.name}`);
}

/** A constant has no size of its own, and gives 0. */
function bitsIn(operand: OperandSyntax): number {
  if (operand.kind === 'variable') return 8 * operand.bytes;
  return operand.kind === 'register' ? operand.bits : 0;
}

/** A constant takes the size of its parameter. */
function passValue(s: Statement, operand: OperandSyntax, formal?: OperandSyntax): Slot {
  const bits = bitsIn(operand) || bitsIn(formal ?? operand) || 64;
  const slot = slotOf(s, operand, bits);
  if (operand.kind !== 'variable') {
    const value = s.source(operand, `${operand.kind === 'float' ? 'f' : 'b'}${bits}`);
    s.builder.storeLocal(value, s.builder.frame, slot.offset, slot.bytes as 4 | 8);
  }
  return slot;
}

/** A constant suits any parameter, and an array of unknown size takes any argument. */
function fit(actuals: readonly OperandSyntax[], formals: FunctionSyntax['parameters']): boolean {
  const suits = (a: number, b: number): boolean => a === b || a === 0 || b === 0;
  return (
    actuals.length === formals.length &&
    actuals.every((actual, at) => suits(bitsIn(actual), bitsIn(formals[at])))
  );
}

function callLibrary(s: Statement, { name }: FunctionSyntax, args: Slot[], results: Slot[]): void {
  const { builder } = s;
  const known = Object.hasOwn(LIBRARY, name) ? LIBRARY[name] : undefined;
  if (known === undefined) {
    const isLaunch = /^(?:cudaLaunchDevice|cudaGetParameterBuffer|__cudaCDP)/.test(name);
    throw s.unsupported(isLaunch ? 'a launch from a kernel' : `the undefined function ${name}`);
  }
  const sizes = (slots: Slot[]): string => slots.map(({ bytes }) => 8 * bytes).join();
  if (sizes(args) !== known.parameters.join() || sizes(results) !== known.results.join()) {
    throw s.invalid(`does not fit the parameters of ${name}`);
  }
  const registerFor = ({ bytes }: Slot): Register => register('t', bytes === 8 ? 64 : 32);
  const [inputs, outputs] = [args.map(registerFor), results.map(registerFor)];
  args.forEach(({ offset, bytes }, at) => {
    builder.loadLocal(inputs[at], builder.frame, offset, bytes as 4 | 8);
  });
  s.emit(known.routine, outputs, inputs);
  results.forEach(({ offset, bytes }, at) => {
    builder.storeLocal(outputs[at], builder.frame, offset, bytes as 4 | 8);
  });
}

function call(s: Statement): void {
  const { builder } = s;
  s.flag('uni');
  let next = 0;
  const takeList = (): readonly OperandSyntax[] => {
    const operand = s.syntax.operands.at(next);
    return operand?.kind === 'list' && s.operand(next++) === operand ? operand.items : [];
  };
  const targets = takeList();
  const callee = s.operand(next++);
  const passed = takeList();
  const signature = callee.kind === 'function' ? callee : s.operand(next);
  if (!('parameters' in signature)) throw s.invalid('needs a prototype');
  const args = passed.map((operand, at) => passValue(s, operand, signature.parameters.at(at)));
  const results = targets.map((operand) => slotOf(s, operand));

  if (callee.kind !== 'function') {
    s.emit({ kind: 'call', arguments: args, results }, [], [s.source(callee, 'u64')]);
  } else if (callee.isKernel) {
    throw s.invalid(`cannot call the kernel ${callee.name}`);
  } else if (!fit(passed, callee.parameters) || !fit(targets, callee.results)) {
    throw s.invalid(`does not fit the parameters of ${callee.name}`);
  } else if (callee.body) {
    s.emit({ kind: 'call', callee, arguments: args, results }, [], []);
  } else {
    callLibrary(s, callee, args, results);
  }
  builder.continueAfter({ kind: 'jump' });
  targets.forEach((operand, at) => {
    if (operand.kind === 'variable') return;
    const target = s.target(operand, `b${bitsIn(operand)}`);
    builder.loadLocal(target, builder.frame, results[at].offset, results[at].bytes as 4 | 8);
  });
}

export const CALLS: Decoders = { call };
