// The operands on which the forms are tried: edges in every combination, and then a seeded mixture.
import { decode, encode, FORMATS } from './floats.js';
import { bitsOf, elementOf, formatOf } from './forms.js';

/** The first edges of a type matter most, since only those meet in every combination. */
function integerEdges(bits) {
  const top = 1n << BigInt(bits - 1);
  const edges = [0n, 1n, -1n, top, top - 1n, 2n, -2n, 7n, top + 1n, -7n, 3n, (2n * top) / 3n];
  for (const place of [7n, 8n, 15n, 16n, 23n, 24n, 31n, 32n, 53n, 62n]) {
    const power = 1n << place;
    if (power >= top) break;
    edges.push(power, power - 1n, -power, -power - 1n, power + 1n);
  }
  // Halfway between two floats, and so little off it that rounding twice would miss that.
  for (const fractionBits of [7n, 10n, 23n, 52n]) {
    for (const power of [top, top >> 1n, 1n << 12n]) {
      const half = power >> (fractionBits + 1n);
      edges.push(...[half - 1n, half, half + 1n, 3n * half].map((rest) => power + rest));
      edges.push(-power - half - 1n);
    }
  }
  return [...edges, 65504n, 65519n, 65520n, 0x807f01ffn, 0x7f80ff00n, 0x80007fffn];
}

function floatEdges(format) {
  const { epsilon, least, leastNormal, largest } = format;
  const first = [0, -0, Infinity, NaN, 1 + epsilon, -1.5, least, largest, -Infinity, 1, -1, -least];
  const second = [-largest, leastNormal, least - leastNormal, 1 - epsilon / 2, 0.5, 3, epsilon / 2];
  const others = [
    2.5,
    0.1,
    2,
    4,
    0.125,
    126,
    128,
    149,
    150,
    1000.5,
    Math.PI,
    Math.PI / 2,
    2 ** 127,
  ];
  for (const place of [7, 8, 15, 16, 22, 23, 31, 32, 51, 52, 63, 64]) {
    const power = 2 ** place;
    others.push(power, power - 0.5, power + 0.5, power + 1, power * (1 - epsilon / 2));
  }
  for (const to of Object.values(FORMATS).filter((other) => other.epsilon > epsilon)) {
    const overflow = to.largest + (2 ** Math.floor(Math.log2(to.largest)) * to.epsilon) / 2;
    const ties = [1 + to.epsilon / 2, 1 + 1.5 * to.epsilon, to.least / 2, 1.5 * to.least, overflow];
    for (const x of [...ties, to.largest, to.leastNormal - to.least / 2]) {
      others.push(x, x * (1 + epsilon), x * (1 - epsilon));
    }
  }
  const numbers = [...first, ...second, ...others.flatMap((x) => [x, -x])];
  const edges = numbers.map((x) => encode(x, format));
  const signallingNan = encode(Infinity, format) + 1n;
  edges.splice(first.length, 0, signallingNan, -1n);
  return edges;
}

const COUNTS = [0, 1, 32, 31, 8, 33, 16, 64, 63, 15, 255, 4, 24, 17, 65, 2, 3, 128];

function edgesOf(type) {
  if (type === 'pred') return [0n, 1n];
  if (type === 'place') return COUNTS.map(BigInt);
  if (type === 'count') return [...COUNTS, 256, 257, 2 ** 31, -1, -2, -32].map(BigInt);
  const bits = bitsOf(elementOf(type));
  const format = formatOf(type);
  const everyByte = () => Array.from({ length: 256 }, (_, byte) => BigInt(byte));
  const edges = bits === 8 ? everyByte() : format ? floatEdges(format) : integerEdges(bits);
  const elements = [...new Set(edges.map((edge) => BigInt.asUintN(bits, edge)))];
  if (!type.endsWith('x2')) return elements;
  return elements.map((low, at) => (elements[at ^ 1] ?? low) * (1n << BigInt(bits)) + low);
}

/** Gives 32 bits at each call. */
function generator(seed) {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) >>> 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    const again = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return (again ^ (again >>> 16)) >>> 0;
  };
}

function randomOf(type, next) {
  if (type === 'count' || type === 'place') return BigInt(next() % 70);
  const bits = bitsOf(elementOf(type));
  const format = formatOf(type);
  const element = () => {
    const any = BigInt.asUintN(bits, (BigInt(next()) << 32n) | BigInt(next()));
    if (next() % 3 === 0) return any;
    if (!format) return any >> BigInt(next() % bits);
    const fraction = (next() + next() / 2 ** 32) / 2 ** 31 - 1;
    return encode(fraction * 2 ** ((next() % 12) - 3), format);
  };
  return type.endsWith('x2') ? (element() << BigInt(bits)) | element() : element();
}

/** `count` rows, each with the bits of a value of each type. */
export function rowsFor(types, count, seed = 1) {
  const next = generator(seed);
  const edges = types.map(edgesOf);
  const most = Math.floor((0.7 * count) ** (1 / types.length));
  const rows = edges.reduce(
    (partial, values) => partial.flatMap((row) => values.slice(0, most).map((x) => [...row, x])),
    [[]],
  );
  const format =
    types.length === 3 && types.every((type) => type === types[0]) && FORMATS[types[0]];
  while (rows.length < count) {
    const row = types.map((type, at) =>
      next() % 3 === 0 ? edges[at][next() % edges[at].length] : randomOf(type, next),
    );
    // A multiply-add that cancels shows whether the product was rounded.
    if (format && next() % 4 === 0) {
      row[2] = encode(-decode(row[0], format) * decode(row[1], format), format);
    }
    rows.push(row);
  }
  return rows.map((row) => row.map((bits, at) => BigInt.asUintN(bitsOf(types[at]), bits)));
}
