// Quotients, roots and the transcendental functions: the instructions that have `.approx` forms.
import { type Compute, constant } from '../../ir.js';
import { and } from '../primitives.js';
import type { Decoder, Decoders, Statement } from '../statement.js';
import { apply, call, type Expression, within } from './expressions.js';
import { elementwise, exact } from './floats.js';
import {
  FLOATS,
  type FloatType,
  formatOf,
  type Native,
  one,
  type Rounding,
  ROUNDINGS,
} from './formats.js';

const approximation = (name: string, count = 1): Compute =>
  call('approximations.h', name, within('f32', count));

/** Decodes an instruction that has only an `.approx` form. */
const approximate =
  (name: string, types: readonly FloatType[], mayFlush: (type: FloatType) => boolean): Decoder =>
  (s) => {
    const type = s.choice(...types);
    s.choice('approx');
    const flushes = mayFlush(type) && s.flag('ftz');
    elementwise(s, type, 1, (a) => apply(approximation(name), a), flushes);
  };

const UP_TO_F32 = FLOATS.filter((type) => type !== 'f64');

/** The exact result serves for `.approx` and `.full` too. */
const takeRounding = (s: Statement, ...approximations: string[]): Rounding =>
  s.option(...approximations) ? 'rn' : s.choice(...ROUNDINGS);

/** With `.approx.ftz.f64`, `rcp` and `rsqrt` read and write only the upper word. */
function writeReciprocal(
  s: Statement,
  type: Native,
  isApproximate: boolean,
  body: (a: Expression) => Expression,
): void {
  const flushes = s.flag('ftz');
  const round = call('approximations.h', 'roundToUpperWord', within('f64', 1));
  const coarse = (a: Expression): Expression =>
    apply(round, body(apply(and(64), a, constant(-1n << 32n, 64))));
  elementwise(s, type, 1, type === 'f64' && isApproximate && flushes ? coarse : body, flushes);
}

export const FUNCTIONS: Decoders = {
  div(s) {
    const type = s.choice('f32', 'f64');
    const operation =
      type === 'f32' && s.flag('approx')
        ? approximation('divideRoughly', 2)
        : exact('divide', type, type === 'f32' ? takeRounding(s, 'full') : takeRounding(s));
    elementwise(s, type, 2, (a, b) => apply(operation, a, b));
  },
  rcp(s) {
    const type = s.choice('f32', 'f64');
    const isApproximate = s.syntax.modifiers.includes('approx');
    const operation = exact('divide', type, takeRounding(s, 'approx'));
    writeReciprocal(s, type, isApproximate, (a) => apply(operation, one(type), a));
  },
  sqrt(s) {
    const type = s.choice('f32', 'f64');
    const rounding = type === 'f32' ? takeRounding(s, 'approx') : takeRounding(s);
    elementwise(s, type, 1, (a) => apply(exact('squareRoot', type, rounding), a));
  },
  rsqrt(s) {
    const type = s.choice('f32', 'f64');
    s.choice('approx');
    const operation = call('approximations.h', 'reciprocalRoot', within(type, 1));
    writeReciprocal(s, type, true, (a) => apply(operation, a));
  },
  sin: approximate('sine', ['f32'], () => true),
  cos: approximate('cosine', ['f32'], () => true),
  lg2: approximate('binaryLogarithm', ['f32'], () => true),
  ex2: approximate('powerOfTwo', UP_TO_F32, (type) => formatOf(type) !== 'f16'),
  tanh: approximate('hyperbolicTangent', UP_TO_F32, () => false),
};
