// Constant expressions. They have C's operators, on 64-bit integers and on doubles.
// Where NVIDIA's assembler and its manual differ on whether a result has a sign, as they do for
// `%` and `?:`, this follows the assembler, since that is what a GPU runs.
import { InvalidPtx } from '../errors.js';
import type { Token, Tokens } from './lexer.js';
import { MAX_DEPTH } from './limits.js';
import {
  type Constant,
  double,
  type Integer,
  integer,
  literalOf,
  valueOfDouble,
} from './literals.js';

interface BinaryOperator {
  readonly precedence: number;
  readonly integers: (a: Integer, b: Integer) => Constant;
  readonly doubles?: (a: number, b: number) => Constant;
}

const truth = (isTrue: boolean): Integer => integer(isTrue ? 1n : 0n);
const unsigned = (a: Integer): bigint => BigInt.asUintN(64, a.value);

/** Both operands are unsigned if either is. */
function converted(a: Integer, b: Integer): [bigint, bigint] {
  return a.isUnsigned || b.isUnsigned ? [unsigned(a), unsigned(b)] : [a.value, b.value];
}

function arithmetic(
  precedence: number,
  onIntegers: (a: bigint, b: bigint) => bigint,
  onDoubles?: (a: number, b: number) => number,
): BinaryOperator {
  return {
    precedence,
    integers: (a, b) => integer(onIntegers(...converted(a, b)), a.isUnsigned || b.isUnsigned),
    doubles: onDoubles && ((a, b) => double(onDoubles(a, b))),
  };
}

function comparison(
  precedence: number,
  holds: <T extends bigint | number>(a: T, b: T) => boolean,
): BinaryOperator {
  return {
    precedence,
    integers: (a, b) => truth(holds(...converted(a, b))),
    doubles: (a, b) => truth(holds(a, b)),
  };
}

/** As in NVIDIA's assembler, only the low six bits of the count matter. */
function shift(shifted: (a: bigint, count: bigint) => bigint): BinaryOperator {
  return {
    precedence: 8,
    integers: (a, b) => integer(shifted(a.value, b.value & 63n), a.isUnsigned),
  };
}

// prettier-ignore
const BINARY = new Map<string, BinaryOperator>([
  ['*', arithmetic(10, (a, b) => a * b, (a, b) => a * b)],
  ['/', arithmetic(10, (a, b) => a / b, (a, b) => a / b)],
  ['%', { precedence: 10, integers: (a, b) => integer(unsigned(a) % unsigned(b), true) }],
  ['+', arithmetic(9, (a, b) => a + b, (a, b) => a + b)],
  ['-', arithmetic(9, (a, b) => a - b, (a, b) => a - b)],
  ['<<', shift((a, count) => a << count)],
  ['>>', shift((a, count) => a >> count)],
  ['<', comparison(7, (a, b) => a < b)],
  ['>', comparison(7, (a, b) => a > b)],
  ['<=', comparison(7, (a, b) => a <= b)],
  ['>=', comparison(7, (a, b) => a >= b)],
  ['==', comparison(6, (a, b) => a === b)],
  ['!=', comparison(6, (a, b) => a !== b)],
  ['&', arithmetic(5, (a, b) => a & b)],
  ['^', arithmetic(4, (a, b) => a ^ b)],
  ['|', arithmetic(3, (a, b) => a | b)],
  ['&&', { precedence: 2, integers: (a, b) => truth(a.value !== 0n && b.value !== 0n) }],
  ['||', { precedence: 1, integers: (a, b) => truth(a.value !== 0n || b.value !== 0n) }],
]);

/** These include the casts, without their parentheses. */
const UNARY = new Map<string, (a: Integer) => Integer>([
  ['+', (a) => a],
  ['-', (a) => integer(-a.value, a.isUnsigned)],
  ['!', (a) => truth(a.value === 0n)],
  ['~', (a) => integer(~a.value, true)],
  ['.s64', (a) => integer(a.value)],
  ['.u64', (a) => integer(a.value, true)],
]);

const isDouble = (a: Constant): a is Constant & { kind: 'float' } =>
  a.kind === 'float' && a.width === 64;

const misapplied = ({ line, text }: Token): InvalidPtx =>
  new InvalidPtx(line, `the operator ${text} cannot take constants of those types`);

function applyBinary(token: Token, operator: BinaryOperator, a: Constant, b: Constant): Constant {
  if ('/%'.includes(token.text) && (b.kind === 'integer' ? b.value : b.bits % 2n ** 63n) === 0n) {
    throw new InvalidPtx(token.line, 'a constant is divided by zero');
  }
  if (a.kind === 'integer' && b.kind === 'integer') return operator.integers(a, b);
  if (!operator.doubles || !isDouble(a) || !isDouble(b)) throw misapplied(token);
  return operator.doubles(valueOfDouble(a), valueOfDouble(b));
}

function readUnary(tokens: Tokens, depth: number): Constant {
  if (tokens.seesKind('number')) return literalOf(tokens.take());
  if (depth > MAX_DEPTH) throw tokens.invalid(`a constant is nested more than ${MAX_DEPTH} deep`);
  const isEnclosed = tokens.accept('(');
  if (isEnclosed && !tokens.seesKind('dotted')) {
    const value = readConstant(tokens, depth + 1);
    tokens.expect(')');
    return value;
  }
  const operator = UNARY.get(tokens.next.text);
  if (!operator || tokens.seesKind('dotted') !== isEnclosed) throw tokens.expected('a value');
  const token = tokens.take();
  if (isEnclosed) tokens.expect(')');
  const operand = readUnary(tokens, depth + 1);
  if (operand.kind === 'integer') return operator(operand);
  if (!isDouble(operand) || !'+-'.includes(token.text)) throw misapplied(token);
  return token.text === '-' ? { ...operand, bits: operand.bits ^ (1n << 63n) } : operand;
}

/** Reads as far as the operators bind more tightly than `precedence`. */
function readBinary(tokens: Tokens, precedence: number, depth: number): Constant {
  let value = readUnary(tokens, depth);
  while (true) {
    const operator = BINARY.get(tokens.next.text);
    if (!operator || operator.precedence <= precedence) return value;
    const token = tokens.take();
    value = applyBinary(token, operator, value, readBinary(tokens, operator.precedence, depth + 1));
  }
}

export function readConstant(tokens: Tokens, depth = 0): Constant {
  const condition = readBinary(tokens, 0, depth);
  if (!tokens.sees('?')) return condition;
  if (depth > MAX_DEPTH) throw tokens.invalid(`a constant is nested more than ${MAX_DEPTH} deep`);
  const token = tokens.take();
  const a = readConstant(tokens, depth + 1);
  tokens.expect(':');
  const b = readConstant(tokens, depth + 1);
  if (condition.kind !== 'integer' || a.kind !== b.kind) throw misapplied(token);
  return condition.value === 0n ? b : a;
}

/** Reads an expression that must be an integer, and gives it with a sign. */
export function readInteger(tokens: Tokens): bigint {
  const constant = readConstant(tokens);
  if (constant.kind !== 'integer') throw tokens.invalid('expected an integer, but found a float');
  return BigInt.asIntN(64, constant.value);
}

/** Reads the `+offset` that may follow a name. */
export const readOffset = (tokens: Tokens): bigint =>
  tokens.accept('+') ? readInteger(tokens) : 0n;
