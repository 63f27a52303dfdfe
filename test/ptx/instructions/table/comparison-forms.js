// Comparisons, and choices between two values.
import { LOGIC } from './bit-forms.js';
import { encode } from './floats.js';
import { bitsOf, formatOf, forms, join, numbersOf } from './forms.js';

const ORDERED = {
  eq: (a, b) => a === b,
  ne: (a, b) => a < b || a > b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  gt: (a, b) => a > b,
  ge: (a, b) => a >= b,
};

const hasNan = (a, b) => Number.isNaN(a) || Number.isNaN(b);

const TESTS = {
  ...ORDERED,
  ...Object.fromEntries(
    Object.entries(ORDERED).map(([name, test]) => [
      `${name}u`,
      (a, b) => hasNan(a, b) || test(a, b),
    ]),
  ),
  lo: ORDERED.lt,
  ls: ORDERED.le,
  hi: ORDERED.gt,
  hs: ORDERED.ge,
  nan: hasNan,
  num: (a, b) => !hasNan(a, b),
};

function comparison({ words: [opcode, test, connective], types, type, has }) {
  const isJoined = connective in LOGIC;
  // The forms with `.or` are tried with their predicate negated.
  const joined = (outcome, c) =>
    isJoined ? LOGIC[connective](BigInt(outcome), has('or') ? 1n - c : c) : BigInt(outcome);
  const outcomes = (...values) => {
    const [a, b] = values.map((x) => (formatOf(type) ? numbersOf(x, type, has('ftz')) : [x]));
    return a.map((x, at) => TESTS[test](x, b[at]));
  };
  const isPair = opcode === 'setp' && (type.endsWith('x2') || (isJoined && !type.includes('f16')));
  const common = {
    sources: isJoined ? [type, type, 'pred'] : [type, type],
    operands: `${isPair ? 'r0|r1' : 'r0'}, s0, s1${isJoined ? `, ${has('or') ? '!' : ''}s2` : ''}`,
    sm: types.some((each) => each.startsWith('bf')) ? 90 : 75,
  };
  if (opcode === 'setp') {
    const expect = (a, b, c) => {
      const [first, second = !first] = outcomes(a, b);
      return [joined(first, c), joined(second, c)];
    };
    return { ...common, results: isPair ? ['pred', 'pred'] : ['pred'], expect };
  }
  const [result] = types;
  const truth = formatOf(result) ? encode(1, formatOf(result)) : -1n;
  const expect = (a, b, c) => {
    const parts = outcomes(a, b).map((outcome) => joined(outcome, c) * truth);
    return join(parts, bitsOf(result) / parts.length);
  };
  return { ...common, results: [result], expect };
}

const selection = ({ type }) => ({
  sources: [type, type, 'pred'],
  expect: (a, b, p) => (p ? a : b),
});

const selectionBySign = ({ types: [result], type, has }) => ({
  sources: [result, result, type],
  results: [result],
  expect: (a, b, c) => ((type === 'f32' ? numbersOf(c, type, has('ftz'))[0] : c) >= 0 ? a : b),
});

const CLASSES = {
  finite: Number.isFinite,
  infinite: (x) => x === Infinity,
  number: (x) => !Number.isNaN(x),
  notanumber: Number.isNaN,
  normal: (x, { leastNormal }) => x === 0 || (x >= leastNormal && x < Infinity),
  subnormal: (x, { leastNormal }) => x > 0 && x < leastNormal,
};

const classification = ({ words: [, name], type }) => ({
  sources: [type],
  results: ['pred'],
  expect: (a) => BigInt(CLASSES[name](Math.abs(numbersOf(a, type)[0]), formatOf(type))),
});

export const COMPARISON_FORMS = [
  forms('setp.{eq,ne,lt,le,gt,ge}.{u16,s16,u32,s32,u64,s64}', comparison),
  forms('setp.{eq.b16,ne.b32,eq.b64,lo.u16,ls.u32,hi.u64,hs.u32}', comparison),
  forms('setp.{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}.{f32,f64}', comparison),
  forms('setp.{eq,ltu}.{ftz.f32,f16,ftz.f16,f16x2,ftz.f16x2,bf16,bf16x2}', comparison),
  forms('setp.lt.{and,or,xor}.{s32,f64,f16,f16x2}', comparison),
  forms('set.{lt,ge.or}.{u32.s64,s32.f32,f32.u16,ftz.f32.f32,f16.f32,bf16.s32}', comparison),
  forms('set.{gt,neu.and}.{u16.f16,s32.f16,s16.bf16,ftz.f16.f16}', comparison),
  forms('set.{gt,neu.and}.{f16x2.f16x2,u32.f16x2,bf16x2.bf16x2,s32.bf16x2}', comparison),
  forms('selp.{b16,s16,u32,b64,f32,f64}', selection),
  forms('slct.{b16.s32,f32.s32,u64.s32,s32.f32,ftz.f64.f32}', selectionBySign),
  forms('testp.{finite,infinite,number,notanumber,normal,subnormal}.{f32,f64}', classification),
].flat();
