// Integer arithmetic, carries and the video instructions.
import { ANYTHING, bitsOf, clampTo, elementOf, forms, join, split, valueOf } from './forms.js';

const INTEGERS = '{u16,s16,u32,s32,u64,s64}';
const WORDS = '{u32,s32,u64,s64}';

const magnitude = (x) => (x < 0n ? -x : x);
const sum = (values) => values.reduce((a, b) => a + b);

const PLAIN = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  min: (a, b) => (a < b ? a : b),
  max: (a, b) => (a > b ? a : b),
  div: (a, b) => (b === 0n ? ANYTHING : a / b),
  // The manual leaves the sign to the machine, but C++ compiles its % to this.
  rem: (a, b) => (b === 0n ? ANYTHING : a % b),
  neg: (a) => -a,
  abs: magnitude,
  sad: (a, b, c) => magnitude(a - b) + c,
};

function plain({ words: [opcode], type, has }) {
  const element = elementOf(type);
  const single = (...values) => {
    const result = PLAIN[opcode](...values);
    if (has('relu')) return PLAIN.max(result, 0n);
    return has('sat') ? clampTo(result, type) : result;
  };
  const pair = (a, b) => {
    const [as, bs] = [a, b].map((value) => split(value, element, 2));
    return join([single(as[0], bs[0]), single(as[1], bs[1])], 16);
  };
  return {
    sources: Array(PLAIN[opcode].length).fill(type),
    expect: element === type ? single : pair,
    sm: element !== type || has('relu') ? 90 : 75,
  };
}

function product({ words: [opcode], type, has }) {
  const is24 = opcode.endsWith('24');
  const result = has('wide') ? `${type[0]}${2 * bitsOf(type)}` : type;
  const factor = (x) => (is24 ? valueOf(x, `${type[0]}24`) : x);
  return {
    sources: opcode.startsWith('mad') ? [type, type, result] : [type, type],
    results: [result],
    expect(a, b, c = 0n) {
      const total =
        ((factor(a) * factor(b)) >> BigInt(has('hi') ? (is24 ? 16 : bitsOf(type)) : 0)) + c;
      return has('sat') ? clampTo(total, type) : total;
    },
  };
}

/** The same form, with a literal for its second source. */
const withLiteral = (describe, literal) => (spelled) => {
  const { sources, expect, ...rest } = describe(spelled);
  return {
    ...rest,
    sources: [sources[0]],
    operands: `r0, s0, ${literal}`,
    expect: (a) => expect(a, valueOf(literal, sources[1])),
  };
};

function dotProduct({ words: [opcode], types: [left, right], has }) {
  const count = Number(opcode[2]);
  return {
    sources: ['b32', 'b32', 'b32'],
    expect(a, b, c) {
      const bytes = split(b, `${right[0]}8`, 4).slice(has('hi') ? 2 : 0);
      return c + sum(split(a, `${left[0]}${32 / count}`, count).map((x, at) => x * bytes[at]));
    },
  };
}

/** The instruction comes between one that sets the flag from s2 + s0 and one that reads it. */
function carrying({ spelling, words: [opcode], type, has }) {
  const subtracts = opcode.startsWith('sub');
  const multiplies = opcode.startsWith('mad');
  const kind = subtracts ? 'sub' : 'add';
  const bits = BigInt(bitsOf(type));
  const unsigned = (x) => BigInt.asUintN(bitsOf(type), x);
  const code = [
    `${kind}.cc.${type} r0, s2, s0`,
    `${spelling} r0, ${multiplies ? 's0, s1, r0' : 'r0, s1'}`,
    `${kind}c.u32 r1, 0, 0`,
  ];
  return {
    sources: [type, type, type],
    results: [type, 'u32'],
    code: code.join('; '),
    expect(a, b, c) {
      const first = PLAIN[kind](unsigned(c), unsigned(a));
      const term = multiplies ? (a * b) >> (has('hi') ? bits : 0n) : b;
      const carried = opcode.endsWith('c') ? first >> bits : 0n;
      const second = PLAIN[kind](unsigned(first), unsigned(term)) + carried;
      return [second, (has('cc') ? second : first) >> bits];
    },
  };
}

/** The manual speaks of a borrow flag, but ptxas subtracts 1 here unless the sum carried. */
const mixedCarry = () => ({
  sources: ['u32', 'u32'],
  code: 'add.cc.u32 r0, s0, s1; subc.u32 r0, 0, 0',
  expect: (a, b) => ((a + b) >> 32n) - 1n,
});

const VIDEO = {
  vadd: PLAIN.add,
  vsub: PLAIN.sub,
  vmin: PLAIN.min,
  vmax: PLAIN.max,
  vabsdiff: (a, b) => magnitude(a - b),
  vavrg: (a, b) => (a + b >= 0n ? a + b + 1n : a + b) >> 1n,
  eq: (a, b) => BigInt(a === b),
  lt: (a, b) => BigInt(a < b),
  ge: (a, b) => BigInt(a >= b),
};

function simd({ words, types, has }) {
  const count = Number(words[0].at(-1));
  const partOf = (type) => `${type[0]}${32 / count}`;
  const combine = VIDEO[words[0].slice(0, -1)] ?? VIDEO[words[3]];
  return {
    sources: ['b32', 'b32', 'b32'],
    expect(a, b, c) {
      const bs = split(b, partOf(types.at(-1)), count);
      const parts = split(a, partOf(types.at(-2)), count)
        .map((x, at) => combine(x, bs[at]))
        .map((x) => (has('sat') ? clampTo(x, partOf(types[0])) : x));
      return has('add') ? c + sum(parts) : join(parts, 32 / count);
    },
  };
}

function scalarVideo({ words: [opcode], types: [, left, right], has }) {
  const amount = (b) => (has('wrap') ? b % 32n : PLAIN.min(b, 32n));
  const shifts = { vshl: (a, b) => a << amount(b), vshr: (a, b) => a >> amount(b) };
  return {
    sources: [left, opcode in shifts ? 'count' : right, ...(has('add') ? ['b32'] : [])],
    expect: (a, b, c = 0n) => (shifts[opcode] ?? VIDEO[opcode])(a, b) + c,
  };
}

export const INTEGER_FORMS = [
  forms(`{add,sub,min,max,div,rem,sad}.${INTEGERS}`, plain),
  forms('{neg,abs}.{s16,s32,s64}', plain),
  forms('{add,sub}.sat.s32', plain),
  forms('{add,min,max}.{u16x2,s16x2}', plain),
  forms('{min,max}.relu.{s32,s16x2}', plain),
  forms(`{mul,mad}.{lo,hi}.${INTEGERS}`, product),
  forms('{mul,mad}.wide.{u16,s16,u32,s32}', product),
  forms('{mul24,mad24}.{lo,hi}.{u32,s32}', product),
  forms('{mad,mad24}.hi.sat.s32', product),
  forms('mul.{wide,hi}.{u16,s16,u32,s32}', withLiteral(product, -3n)),
  forms('{div,min}.{u16,s16,s32}', withLiteral(plain, -3n)),
  forms('{dp4a,dp2a.lo,dp2a.hi}.{u32,s32}.{u32,s32}', dotProduct),
  forms('{add.cc,addc,addc.cc,sub.cc,subc,subc.cc}.{u32,s64}', carrying),
  forms(`{mad.lo.cc,mad.hi.cc,madc.hi,madc.lo.cc,madc.hi.cc}.${WORDS}`, carrying),
  forms('subc.u32', mixedCarry),
  forms('vabsdiff{2,4}.u32.u32.u32{,.add}', simd),
  forms('{vadd4,vsub2}.{u32.u32.s32,s32.s32.u32}.sat', simd),
  forms('{vavrg2,vmin4,vmax2}.s32.s32.s32', simd),
  forms('{vset2.s32.u32.lt,vset2.u32.u32.eq,vset4.s32.s32.ge.add}', simd),
  forms('{vadd,vsub}.u32.u32.u32{,.add}', scalarVideo),
  forms('{vshl.u32.u32,vshr.u32.u32,vshr.s32.s32}.u32.{clamp.add,wrap}', scalarVideo),
].flat();
