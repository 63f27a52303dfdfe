// Sums that read or write the carry flag. As on a GPU, a subtraction adds the complement, so a set
// flag means that nothing was borrowed. Only code that mixes the two kinds can tell.
import { constant } from '../../ir.js';
import { add, and, mul, not, or, shr, truncate } from '../primitives.js';
import type { Decoder, Decoders, Statement } from '../statement.js';
import {
  apply,
  evaluate,
  type Expression,
  extended,
  sources,
  widthOfType,
  write,
} from './expressions.js';
import { highProduct, type Word, WORDS } from './integers.js';

/** Reads the two terms of the sum. */
type Terms = (s: Statement, type: Word) => Expression[];

const ofSum: Terms = (s, type) => sources(s, type, 2);

const ofDifference: Terms = (s, type) => {
  const [a, b] = sources(s, type, 2);
  return [a, apply(not(b.width), b)];
};

const ofMultiplyAdd: Terms = (s, type) => {
  const [a, b, c] = sources(s, type, 3);
  return [s.choice('lo', 'hi') === 'hi' ? highProduct(type, a, b) : apply(mul(a.width), a, b), c];
};

const carrying =
  (terms: Terms, carryIn: 0 | 1 | 'flag'): Decoder =>
  (s) => {
    const type = s.choice(...WORDS);
    const width = widthOfType(type);
    const [a, b] = terms(s, type).map((term) => evaluate(s, term));
    const carry = extended(carryIn === 'flag' ? s.builder.carry : constant(carryIn), 'u32', width);
    const sum = evaluate(s, apply(add(width), apply(add(width), a, b), carry));
    if (s.flag('cc')) {
      const passed = apply(and(width), apply(or(width), a, b), apply(not(width), sum));
      const carries = apply(or(width), apply(and(width), a, b), passed);
      const top = apply(shr(`u${width}`), carries, constant(width - 1));
      s.copy(s.builder.carry, evaluate(s, width === 64 ? apply(truncate, top) : top));
    }
    write(s, type, sum);
  };

/** The forms of these opcodes that have `.cc`. */
export const STARTS_OF_CHAINS: Decoders = {
  add: carrying(ofSum, 0),
  sub: carrying(ofDifference, 1),
  mad: carrying(ofMultiplyAdd, 0),
};

export const CARRIES: Decoders = {
  addc: carrying(ofSum, 'flag'),
  subc: carrying(ofDifference, 'flag'),
  madc: carrying(ofMultiplyAdd, 'flag'),
};
