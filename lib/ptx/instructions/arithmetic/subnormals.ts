// Which operations can give a subnormal f32.
import type { Operation } from '../../ir.js';
import { call, within } from './expressions.js';

export const FLUSH_F32 = call('floats.h', 'flush', within('f32', 1));

/** 'inherited' means only if an operand is subnormal. */
type Subnormals = 'none' | 'inherited' | 'any';

/** By the first word of an operation's name. */
const SUBNORMALS = new Map<string, Subnormals>([
  ['flush', 'none'],
  ['squareRoot', 'none'],
  ['reciprocalRoot', 'none'],
  ['binaryLogarithm', 'none'],
  ['widen<F16>', 'none'],
  ['neg', 'inherited'],
  ['minimum', 'inherited'],
  ['maximum', 'inherited'],
  ['saturate', 'inherited'],
]);

export function subnormalsIn(operation: Operation): Subnormals {
  if (operation.kind !== 'compute') return 'any';
  const { name, primitive, operands, result } = operation;
  if (primitive === 'move' || primitive === 'select') return 'inherited';
  if (result !== 'f32') return 'any';
  const [word] = name.split('.');
  if (word === 'toFloat<f32>' && operands[0] !== 'f64') return 'none';
  return SUBNORMALS.get(word) ?? 'any';
}
