// Conversions between every pair of types.
import { flushedResults, modeOf } from './float-forms.js';
import { exactly, isNegative, round, roundNumber, roundTo, withSign } from './floats.js';
import { bitsOf, clampTo, floatTest, formatOf, forms, join } from './forms.js';
import { numbersOf, rectify, saturate, spellings, valueOf } from './forms.js';

const INTEGERS = '{u8,s8,u16,s16,u32,s32,u64,s64}';
const MODES = '{rn,rz,rm,rp}';
const INTEGER_MODES = '{rni,rzi,rmi,rpi}';

const integerModeOf = (words) => words.find((word) => /^r.i$/.test(word))?.slice(0, 2);

function smFor({ spelling, types: [to, from], has }) {
  if (/e\dm/.test(spelling)) return 89;
  if (to === 'tf32') return has('rna') ? 80 : 90;
  if (!spelling.includes('bf16'))
    return to === 'f16x2' || /relu|satfinite/.test(spelling) ? 80 : 75;
  return [to, from].includes('f32') && !/ftz|rm|rp/.test(spelling) ? 80 : 90;
}

function toInteger({ words, types: [to, from], has }) {
  if (!formatOf(from)) return (a) => (has('sat') ? clampTo(a, to) : valueOf(a, to));
  return (a) => {
    const [x] = numbersOf(a, from, has('ftz'));
    if (Number.isNaN(x)) {
      return from === 'f64' || bitsOf(to) === 64 ? valueOf(1n << BigInt(bitsOf(to) - 1), to) : 0n;
    }
    const finite = Math.max(-Number.MAX_VALUE, Math.min(x, Number.MAX_VALUE));
    return clampTo(roundTo(exactly(finite), 0, integerModeOf(words)), to);
  };
}

function toFloat({ words, types: [to, from], has }) {
  const format = formatOf(to);
  const [mode, integerMode] = [modeOf(words), integerModeOf(words)];
  const wanted = (x) => {
    const roundIn = (chosen) => {
      if (typeof x === 'bigint') return round([x, 0], format, chosen);
      if (!integerMode || !Number.isFinite(x)) return roundNumber(x, format, chosen);
      return withSign(Number(roundTo(exactly(x), 0, integerMode)), isNegative(x));
    };
    const flushes = has('ftz') && to === 'f32';
    return (flushes ? flushedResults(roundIn, mode, format) : [roundIn(mode)])
      .map((y) => (has('satfinite') ? Math.max(-format.largest, Math.min(y, format.largest)) : y))
      .map((y) => (has('sat') ? saturate(y) : y))
      .flatMap((y) => (has('relu') ? rectify(y) : y));
  };
  const elementsOf = (a) => (formatOf(from) ? numbersOf(a, from, has('ftz') && from === 'f32') : a);
  // Of two sources, the first goes to the upper half.
  return (...sources) => floatTest(to, sources.reverse().flatMap(elementsOf).map(wanted));
}

function conversion(spelled) {
  const [to, from] = spelled.types;
  return {
    sources: to.endsWith('x2') && from === 'f32' ? [from, from] : [from],
    results: [to],
    expect: formatOf(to) ? toFloat(spelled) : toInteger(spelled),
    sm: smFor(spelled),
  };
}

/** The same conversion between registers of so many bits, which is more than its types have. */
const inWiderRegisters = (bits) => (spelled) => {
  const [to, from] = spelled.types;
  const { expect } = conversion(spelled);
  const isZeroExtended = (test) => (result) => result >> BigInt(bitsOf(to)) === 0n && test(result);
  return {
    sources: [`b${bits}`],
    results: [`b${bits}`],
    expect(a) {
      const wanted = expect(valueOf(a, from));
      return formatOf(to) ? isZeroExtended(wanted) : wanted;
    },
  };
};

function packing({ types: [to], has }) {
  return {
    sources: has('b32') ? ['s32', 's32', 'b32'] : ['s32', 's32'],
    results: ['b32'],
    expect: (a, b, c = 0n) =>
      join([clampTo(b, to), clampTo(a, to)], bitsOf(to)) | (c << BigInt(2 * bitsOf(to))),
  };
}

/** PTX allows `.sat` only where it can make a difference. */
const SATURATING = spellings(`${INTEGERS}.${INTEGERS}`).filter((pair) => {
  const [to, from] = pair.split('.');
  return [-(2n ** 64n), 2n ** 64n].some(
    (far) => clampTo(clampTo(far, from), to) !== clampTo(far, from),
  );
});

export const INTEGER_CONVERSION_FORMS = [
  forms(`cvt.${INTEGERS}.${INTEGERS}`, conversion),
  forms(`cvt.sat.{${SATURATING}}`, conversion),
  forms('cvt.{u8,s8,u16,s16}.{u8,s8,s16,u32}', inWiderRegisters(32)),
  forms('cvt.{s8,u16,u32,s32}.{s8,u32,s64}', inWiderRegisters(64)),
  forms('cvt.{sat.s8.s32,rzi.s16.f32,rni.u8.f32,rn.f16.f32,f32.f16}', inWiderRegisters(32)),
  forms('cvt.{sat.s16.s64,rzi.s32.f64,rmi.s8.f64,rn.f32.s32}', inWiderRegisters(64)),
  forms('cvt.pack.sat.{u16,s16}.s32', packing),
  forms('cvt.pack.sat.{u2,s2,u4,s4,u8,s8}.s32.b32', packing),
].flat();

export const FLOAT_CONVERSION_FORMS = [
  forms(`cvt.{rzi,rni}.${INTEGERS}.{f32,f64}`, conversion),
  forms('cvt.{rmi,rpi}.{s32,u64}.{f32,f64,f16}', conversion),
  forms(
    'cvt.{rni.u8,rzi.s8,rzi.u16,rni.s16,rni.u32,rzi.s32,rzi.u64,rni.s64}.{f16,bf16}',
    conversion,
  ),
  forms('cvt.{rpi.ftz.s32,rmi.ftz.sat.s64}.f32', conversion),
  forms(`cvt.rn.{f16,bf16,f32,f64}.${INTEGERS}`, conversion),
  forms('cvt.{rz,rm,rp}.{f32.u32,f32.s32,f32.u64,f32.s64,f64.u64,f64.s64}', conversion),
  forms('cvt.{rz,rm,rp}.{f16.s32,f16.u16,bf16.s64}', conversion),
  forms(`cvt.${INTEGER_MODES}.{f16.f16,bf16.bf16,f32.f32,ftz.f32.f32,f64.f64}`, conversion),
  forms(`cvt.${MODES}.{f16.f32,f16.f64,bf16.f32,bf16.f64,f32.f64,ftz.f32.f64}`, conversion),
  forms('cvt{,.rz,.rp}.{f16.bf16,bf16.f16}', conversion),
  forms('cvt.{f32,f64}.{f16,bf16,f32}', conversion),
  forms(
    'cvt.{f16.f16,bf16.bf16,f64.f64,ftz.f32.f32,ftz.f64.f32,ftz.f32.f16,ftz.f32.bf16}',
    conversion,
  ),
  forms('cvt.rp.ftz.{f16,bf16}.f32', conversion),
  forms('cvt.{sat.f32.f32,ftz.sat.f32.f32,sat.f64.f64,sat.f32.f16,rn.sat.f16.f32}', conversion),
  forms('cvt.{rn.sat.f32.s32,rz.sat.f32.f64,rni.sat.f32.f32}', conversion),
  forms('cvt.{rn,rz}.{relu,satfinite}.{f16,bf16}.f32', conversion),
  forms('cvt.{rn,rz,rn.relu.satfinite}.{f16x2,bf16x2}.f32', conversion),
  forms('cvt.{rna,rna.satfinite,rn,rz,rn.relu}.tf32.f32', conversion),
  forms('cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.{f32,f16x2}', conversion),
  forms('cvt.rn{,.relu}.f16x2.{e4m3x2,e5m2x2}', conversion),
].flat();
