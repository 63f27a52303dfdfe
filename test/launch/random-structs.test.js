// Each kernel reads and writes every leaf by name, so a wrong offset or type cannot cancel out.
import { from, registerModule } from 'gpu-offload';
import { expect, test } from 'vitest';
import { describeEachDevice, isFullCuda } from '../support/devices.js';
import { ONE_THREAD } from '../support/kernels.js';
import { leavesOf, randomStruct } from '../support/random-structs.js';
import { randomFrom } from '../threads/model/program.js';

const MOST_LEAVES = 150;
const seeds = [...Array(Number(process.env.OFFLOAD_TEST_STRUCTS ?? 16)).keys()];

function structsWith(halves) {
  return seeds
    .map((seed) => ({ seed, ...randomStruct(seed, { pointers: seed % 2 === 1, halves }) }))
    .filter(({ type }) => leavesOf(type).length <= MOST_LEAVES);
}

/** The C++ expression and the type of each number in a struct. */
function numbersOf(type, root) {
  return leavesOf(type).flatMap(({ path, type }) => {
    if (type.kind === 'pointer') return { text: `${root}.${path}[1]`, type: type.target };
    if (type.kind === 'scalar') return { text: `${root}.${path}`, type };
    return [...'xyzw'.slice(0, type.lanes)].map((lane) => ({
      text: `${root}.${path}.${lane}`,
      type,
    }));
  });
}

const hasPointers = (type) => leavesOf(type).some(({ type }) => type.kind === 'pointer');

function kernelsFor({ seed, source, name, type }) {
  const asNumber = ({ text, type }) =>
    `(double)${type.scalar === 'float16' ? '(float)' : ''}${text}`;
  const reads = numbersOf(type, 's').map((number) => `*out++ = ${asNumber(number)};`);
  const copies = leavesOf(type).map(({ path }) => `to[1].${path} = a.${path};`);
  return `${source}
    __device__ void read${seed}(const ${name}& s, double* out) { ${reads.join(' ')} }
    __global__ void echo${seed}(char, ${name} a, const ${name}* b, double* x, double* y, ${name}* to) {
      read${seed}(a, x), read${seed}(b[1], y);
      ${copies.join(' ')}
    }`;
}

const ARRAYS = {
  bool: Uint8Array,
  char: Int8Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
};
const HALF_OF_ONE = 0x3c00;

/** It is exact as a double, and uses the type's sign and its highest byte where it can. */
function randomNumber(scalar, random) {
  if (scalar === 'bool') return random(2) === 1;
  if (scalar === 'char') return random(128);
  if (scalar.startsWith('float')) return (random(2000) - 1000) / 8;
  const bits = Number(/\d+/.exec(scalar));
  const number = (random(256) - (scalar.startsWith('u') ? 0 : 128)) * 2 ** (bits - 8);
  return bits === 64 ? BigInt(number) : number + (bits > 8 ? random(256) : 0);
}

/** Makes a value in the form that `unpack` gives, and adds its numbers to the list. */
function randomValue(type, random, numbers) {
  const next = (type) => randomValue(type, random, numbers);
  if (type.kind === 'struct')
    return Object.fromEntries(type.fields.map((f) => [f.name, next(f.type)]));
  if (type.kind === 'array') return Array.from({ length: type.length }, () => next(type.element));
  if (type.kind === 'vector') {
    const lanes = [...'xyzw'.slice(0, type.lanes)];
    return Object.fromEntries(
      lanes.map((lane) => [lane, next({ kind: 'scalar', scalar: type.scalar })]),
    );
  }
  const { scalar } = type.target ?? type;
  const isHalfArray = type.kind === 'pointer' && scalar === 'float16';
  const number = isHalfArray ? 1 : randomNumber(scalar, random);
  numbers.push(Number(number));
  if (type.kind === 'scalar') return number;
  return new ARRAYS[scalar](2).fill(isHalfArray ? HALF_OF_ONE : number, 1);
}

describeEachDevice('a random struct', (device) => {
  // The stand-in for NVRTC has no headers.
  const halves = device.kind !== 'cuda' || isFullCuda(device);
  const structs = structsWith(halves);
  const include = halves ? '#include <cuda_fp16.h>' : '';
  const module = registerModule([include, ...structs.map(kernelsFor)].join('\n'));

  test.each(structs)(
    'of seed $seed goes through a kernel and back',
    async ({ seed, name, type }) => {
      const random = randomFrom(seed);
      const numbers = [[], [], []];
      const [a, other, b] = numbers.map((list) => randomValue(type, random, list));
      const struct = await device.struct(module, name);
      const [x, y] = [0, 1].map(() => new Float64Array(numbers[0].length));
      const bytes = new Uint8Array(2 * struct.size);
      const echo = module.kernel(`echo${seed}`);
      await device.launch(echo, ONE_THREAD, 1, a, [other, b], x, y, from(bytes));
      expect([[...x], [...y]]).toEqual([numbers[0], numbers[2]]);
      expect(struct.fields.map(({ name }) => name)).toEqual(type.fields.map(({ name }) => name));
      if (hasPointers(type)) return;
      expect(struct.unpack(bytes)[1]).toEqual(a);
      await device.launch(
        echo,
        ONE_THREAD,
        1,
        struct.pack([b]),
        struct.pack([other, a]),
        x,
        y,
        bytes,
      );
      expect([[...x], [...y]]).toEqual([numbers[2], numbers[0]]);
    },
  );
});
