// A form is one spelling of an instruction, with what the PTX manual says that it gives.
import { decode, flush, FORMATS } from './floats.js';

/** Besides PTX's own types, 'count' is a u32 that is mostly small, and 'place' one below 256. */
export function bitsOf(type) {
  if (type === 'pred') return 1;
  if (type === 'count' || type === 'place') return 32;
  if (type.endsWith('x2')) return 2 * bitsOf(type.slice(0, -2));
  return type.startsWith('e') ? 8 : Number(type.replace(/\D+/, ''));
}

export const elementOf = (type) => type.replace('x2', '');
export const formatOf = (type) => FORMATS[elementOf(type)];

/** The integer for which the low bits stand. */
export const valueOf = (bits, type) =>
  type.startsWith('s') ? BigInt.asIntN(bitsOf(type), bits) : BigInt.asUintN(bitsOf(type), bits);

export function clampTo(value, type) {
  const count = 1n << BigInt(bitsOf(type));
  const least = type.startsWith('s') ? -count / 2n : 0n;
  return value < least ? least : value >= least + count ? least + count - 1n : value;
}

/** The parts of a value, lowest first. */
export const split = (bits, type, count) =>
  Array.from({ length: count }, (_, at) => valueOf(bits >> BigInt(at * bitsOf(type)), type));

export const join = (parts, bits) =>
  parts.reduceRight((upper, part) => (upper << BigInt(bits)) | BigInt.asUintN(bits, part), 0n);

/** Expands 'add.{rn,rz}{,.ftz}' as a shell would. */
export function spellings(pattern) {
  const [, before, choices, after] = /^(.*?)\{(.*?)\}(.*)$/.exec(pattern) ?? [];
  if (choices === undefined) return [pattern];
  return choices.split(',').flatMap((choice) => spellings(before + choice + after));
}

/**
 * Makes a form for each spelling. `describe` is given its words, and returns:
 * - `sources` and `results`: their types. By default there is one result, of the last type named.
 * - `operands`, if they are other than the results r0… and then the sources s0…, or else `code`.
 * - `expect(...sources)`: each result's value, or a test of its bits where the manual leaves room.
 *   It is given integers as their types read them, and floats as bits.
 * - `sm`, if sm_75 lacks the form.
 */
export function forms(pattern, describe) {
  return spellings(pattern).map((spelling) => {
    const words = spelling.split('.');
    const types = words.filter((word) => /^(?:pred|(?:[bsuf]|bf|tf|e\dm)\d+(?:x2)?)$/.test(word));
    const type = types.at(-1);
    const has = (word) => words.includes(word);
    const form = { results: [type], sm: 75, ...describe({ spelling, words, types, type, has }) };
    const results = form.results.map((_, at) => `r${at}`).join('|');
    const operands =
      form.operands ?? [results, ...form.sources.map((_, at) => `s${at}`)].join(', ');
    return { code: `${spelling} ${operands}`, ...form };
  });
}

/** The result is the manual's to leave open. */
export const ANYTHING = () => true;

/** Stands for the NaN whose sign is clear and whose other bits are all set. */
export const CANONICAL_NAN = Symbol('canonical NaN');

/** The one or two numbers in a float, lowest first. */
export function numbersOf(bits, type, flushes = false) {
  const format = formatOf(type);
  const parts = type.endsWith('x2') ? [bits, bits >> BigInt(format.bits)] : [bits];
  return parts.map((part) => decode(part, format)).map((x) => (flushes ? flush(x, format) : x));
}

/**
 * A test of a float's bits. What is wanted of each element is a number, a test of its number, or a
 * list of which any will do. NaN stands for any NaN.
 */
export const floatTest = (type, wanted) => (bits) => {
  const size = formatOf(type).bits;
  // The manual leaves the bits below a tf32 to the implementation.
  const elements = type === 'tf32' ? [bits >> 13n] : split(bits, `u${size}`, wanted.length);
  return elements.every((element, at) =>
    [wanted[at]].flat().some((each) => {
      if (each === CANONICAL_NAN) return element === (1n << BigInt(size - 1)) - 1n;
      const actual = decode(element, formatOf(type));
      return typeof each === 'function' ? each(actual) : Object.is(actual, each);
    }),
  );
};

export const saturate = (x) => (x > 0 ? Math.min(x, 1) : 0);

/** The manual does not say whether minus zero is negative here. */
export const rectify = (x) => (Number.isNaN(x) ? [CANONICAL_NAN] : x < 0 ? [0] : [x, x + 0]);
