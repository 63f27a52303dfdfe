// Numbers as they are written.
import { InvalidPtx } from '../errors.js';
import { quote, type Token, type Tokens } from './lexer.js';
import { MAX_COUNT, MAX_NUMBER_LENGTH } from './limits.js';

export interface Integer {
  readonly kind: 'integer';
  readonly value: bigint;
  readonly isUnsigned: boolean;
}

export interface Float {
  readonly kind: 'float';
  readonly bits: bigint;
  readonly width: 32 | 64;
}

export type Constant = Integer | Float;

const INTEGER = /^(?:0([0-7]+)|(0[xX][\da-fA-F]+|0[bB][01]+|0|[1-9]\d*))(U?)$/;
const EXACT_FLOAT = /^0(?:f[\da-f]{8}|d[\da-f]{16})$/i;
const DECIMAL_FLOAT = /^(?:(?:\d+\.\d*|\.\d+)(?:e[+-]?\d+)?|\d+e[+-]?\d+)$/i;

const view = new DataView(new ArrayBuffer(8));

/** Wraps a value to 64 bits. */
export function integer(value: bigint, isUnsigned = false): Integer {
  const wrapped = isUnsigned ? BigInt.asUintN(64, value) : BigInt.asIntN(64, value);
  return { kind: 'integer', value: wrapped, isUnsigned };
}

export function double(value: number): Float {
  view.setFloat64(0, value);
  return { kind: 'float', bits: view.getBigUint64(0), width: 64 };
}

export function valueOfDouble({ bits }: Float): number {
  view.setBigUint64(0, bits);
  return view.getFloat64(0);
}

/** The bits of the nearest single-precision value. */
export function singleBits(float: Float): bigint {
  if (float.width === 32) return float.bits;
  view.setFloat32(0, valueOfDouble(float));
  return BigInt(view.getUint32(0));
}

export function literalOf({ text, line }: Token): Constant {
  if (text === 'WARP_SZ') return integer(32n);
  if (text.length > MAX_NUMBER_LENGTH) {
    throw new InvalidPtx(line, `a number has more than ${MAX_NUMBER_LENGTH} digits`);
  }
  const match = INTEGER.exec(text);
  if (match) {
    const [, octal, digits, suffix] = match;
    const value = BigInt(octal ? `0o${octal}` : digits);
    if (value >= 2n ** 64n) throw new InvalidPtx(line, `${quote(text)} has more than 64 bits`);
    return integer(value, suffix === 'U' || value >= 2n ** 63n);
  }
  if (EXACT_FLOAT.test(text)) {
    const digits = text.slice(2);
    return { kind: 'float', bits: BigInt(`0x${digits}`), width: digits.length === 8 ? 32 : 64 };
  }
  if (DECIMAL_FLOAT.test(text) && Number.isFinite(Number(text))) return double(Number(text));
  throw new InvalidPtx(line, `${quote(text)} is not a number`);
}

/** Reads a plain whole number, as directives take. `what` names it. */
export function readCount(tokens: Tokens, what: string, limit = MAX_COUNT): number {
  const token = tokens.expectKind('number', what);
  const literal = literalOf(token);
  if (literal.kind === 'integer' && literal.value <= limit) return Number(literal.value);
  throw new InvalidPtx(token.line, `${what} must be a whole number of at most ${limit}`);
}
