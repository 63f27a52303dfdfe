// Logic and shifts.
import { type Compute, constant, type Width } from '../../ir.js';
import { and, compare, not, or, select, shl, shr, xor } from '../primitives.js';
import type { Decoder, Decoders } from '../statement.js';
import {
  apply,
  call,
  evaluate,
  type Expression,
  integerType,
  sources,
  widthOfType,
  within,
  write,
} from './expressions.js';
import { INTEGERS } from './integers.js';

export const BITS = ['b16', 'b32', 'b64'] as const;
export const CONNECTIVES = { and, or, xor };

const bitwise =
  (operation: (width: Width) => Compute, count: number): Decoder =>
  (s) => {
    const type = s.choice('pred', ...BITS);
    const values = sources(s, type, count);
    write(s, type, apply(operation(values[0].width), ...values));
  };

/** The function of some inputs that has this truth table. The first input picks the table's half. */
function fromTruthTable(table: number, inputs: readonly Expression[]): Expression {
  const rows = 2 ** inputs.length;
  if (table === 0) return constant(0);
  if (table === 2 ** rows - 1) return constant(-1);
  const [first, ...rest] = inputs;
  const all = 2 ** (rows / 2) - 1;
  const [ifClear, ifSet] = [table & all, table >> (rows / 2)];
  const otherwise = fromTruthTable(ifClear, rest);
  if (ifSet === ifClear) return otherwise;
  const flips = apply(and(32), first, fromTruthTable(ifClear ^ ifSet, rest));
  return apply(xor(32), otherwise, flips);
}

export const LOGIC: Decoders = {
  and: bitwise(and, 2),
  or: bitwise(or, 2),
  xor: bitwise(xor, 2),
  not: bitwise(not, 1),
  cnot(s) {
    const type = s.choice(...BITS);
    const a = s.source(1, type);
    const [zero, one] = [constant(0, a.width), constant(1, a.width)];
    const isZero = apply(compare('eq', integerType(type)), a, zero);
    write(s, type, apply(select(a.width), isZero, one, zero));
  },
  lop3(s) {
    const type = s.choice('b32');
    const connective = s.option('and', 'or');
    const table = s.literal(4);
    if (table < 0 || table > 255) throw s.invalid('needs a truth table from 0 to 255');
    const value = fromTruthTable(table, sources(s, type, 3));
    if (connective === undefined) {
      write(s, type, value);
      return;
    }
    const [destination, predicate] = s.items(0, 2);
    const result = evaluate(s, value);
    const isSet = apply(compare('ne', 'u32'), result, constant(0));
    write(s, 'pred', apply(CONNECTIVES[connective](1), isSet, s.source(5, 'pred')), predicate);
    write(s, type, result, destination);
  },
  shl(s) {
    const type = s.choice(...BITS);
    write(s, type, apply(shl(widthOfType(type)), s.source(1, type), s.source(2, 'u32')));
  },
  shr(s) {
    const type = s.choice(...BITS, ...INTEGERS);
    write(s, type, apply(shr(integerType(type)), s.source(1, type), s.source(2, 'u32')));
  },
  shf(s) {
    const type = s.choice('b32');
    const name = s.choice('l', 'r') === 'l' ? 'funnelLeft' : 'funnelRight';
    const clamps = s.choice('clamp', 'wrap') === 'clamp';
    const operation = call('bits.h', `${name}<${String(clamps)}>`, within('u32', 3));
    write(s, type, apply(operation, ...sources(s, type, 3)));
  },
};
