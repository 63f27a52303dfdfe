// A decoder builds an instruction's meaning as a tree, and then writes it to the destination. Only
// the root writes there, so the destination may also be a source.
import { type Compute, constant, type Operand, type Type, type Width, widthOf } from '../../ir.js';
import { and, extend, type IntegerType, or, shl, shr } from '../primitives.js';
import { bitsOf, type Statement } from '../statement.js';

interface Application {
  readonly kind: 'application';
  readonly operation: Compute;
  readonly operands: readonly Expression[];
  readonly width: Width;
}

export type Expression = Operand | Application;

export function apply(operation: Compute, ...operands: Expression[]): Expression {
  return { kind: 'application', operation, operands, width: widthOf(operation.result) };
}

/** The types of an operation's operands, and then that of its result. */
export type Signature = readonly [...Type[], Type];

/** An operation that is written in place, and works on vectors. */
export function formula(name: string, signature: Signature, code: Compute['code']): Compute {
  return {
    kind: 'compute',
    name: [name, ...signature].join('.'),
    operands: signature.slice(0, -1),
    result: signature[signature.length - 1],
    code,
    isVector: true,
  };
}

/** An operation that calls a function of prelude/ptx. The name has any template arguments. */
export function call(header: string, name: string, signature: Signature): Compute {
  return { ...formula(name, signature, (...values) => `${name}(${values.join(', ')})`), header };
}

/** The same, for a function that takes one lane at a time. */
export function scalarCall(header: string, name: string, signature: Signature): Compute {
  return { ...call(header, name, signature), isVector: false };
}

/** The signature of an operation on `count` values, whose result has their type too. */
export const within = (type: Type, count: number): Signature => [
  ...Array<Type>(count).fill(type),
  type,
];

/** Emits an expression into a new register. A part that it uses twice is computed once. */
export function evaluate(
  s: Statement,
  expression: Expression,
  known = new Map<Expression, Operand>(),
): Operand {
  if (expression.kind !== 'application') return expression;
  const value =
    known.get(expression) ??
    s.compute(expression.operation, ...expression.operands.map((x) => evaluate(s, x, known)));
  known.set(expression, value);
  return value;
}

/** Emits an expression into a destination, which is the first operand unless `which` says. */
export function write(
  s: Statement,
  type: string,
  expression: Expression,
  which: Parameters<Statement['target']>[0] = 0,
  mayBeWider = false,
): void {
  const target = s.target(which, type, mayBeWider);
  if (expression.kind !== 'application') {
    s.copy(target, expression);
    return;
  }
  const known = new Map<Expression, Operand>();
  s.assign(target, expression.operation, ...expression.operands.map((x) => evaluate(s, x, known)));
}

/** Reads the first `count` sources, which follow the destination. */
export function sources(s: Statement, type: string, count: number): Expression[] {
  return Array.from({ length: count }, (_, index) => s.source(index + 1, type));
}

export const keysOf = <Key extends string>(table: Record<Key, unknown>): Key[] =>
  Object.keys(table) as Key[];

export const isSigned = (type: string): boolean => type.startsWith('s');

/** The integer type as which an operation sees a PTX type, such as 'b16' or 's32'. */
export const integerType = (type: string): IntegerType =>
  `${isSigned(type) ? 's' : 'u'}${bitsOf(type)}` as IntegerType;

/** The width of the register that holds a PTX type other than 'pred'. */
export const widthOfType = (type: string): 32 | 64 => (bitsOf(type) > 32 ? 64 : 32);

/** Extends the low bits of a value to fill a register. */
export function extended(value: Expression, from: IntegerType, to: 32 | 64): Expression {
  const bits = bitsOf(from);
  if (bits === to) return value;
  if (value.kind !== 'constant') return apply(extend(from, to), value);
  const low = isSigned(from) ? BigInt.asIntN(bits, value.value) : BigInt.asUintN(bits, value.value);
  return constant(low, to);
}

/** Splits a value into `count` parts of so many bits, lowest first. Each has garbage above it. */
export function unpack(value: Expression, bits: number, count: number): Expression[] {
  return Array.from({ length: count }, (_, index) =>
    index === 0 ? value : apply(shr('u32'), value, constant(index * bits)),
  );
}

/** Joins parts of so many bits, lowest first. The last may have more. */
export function pack(parts: readonly Expression[], bits: number): Expression {
  const mask = constant(2 ** bits - 1);
  return parts.reduceRight((upper, part) =>
    apply(or(32), apply(and(32), part, mask), apply(shl(32), upper, constant(bits))),
  );
}
