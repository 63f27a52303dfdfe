import { expect, it } from 'vitest';
import { describeLibrary, range, sum } from './support.js';

const SOURCE = `
  #include <curand_kernel.h>

  __global__ void philox(unsigned long long seed, unsigned* out) {
    curandStatePhilox4_32_10_t state;
    curand_init(seed, threadIdx.x, threadIdx.x % 3, &state);
    for (int i = 0; i < 6; i++) out[6 * threadIdx.x + i] = curand(&state);
  }

  __global__ void normal(unsigned long long seed, float* out) {
    curandStatePhilox4_32_10_t state;
    curand_init(seed, threadIdx.x, 0, &state);
    for (int i = 0; i < 2; i++) out[2 * threadIdx.x + i] = curand_normal(&state);
  }

  // Skipping ahead multiplies by matrices from a large table.
  __global__ void xorwow(unsigned* start, unsigned* out) {
    curandStateXORWOW_t state;
    curand_init(1234, 0, 37 * threadIdx.x, &state);
    if (threadIdx.x == 0) {
      for (int i = 0; i < 5; i++) start[i] = state.v[i];
      start[5] = state.d;
    }
    for (int i = 0; i < 37; i++) out[37 * threadIdx.x + i] = curand(&state);
  }`;

const SEED = 0x0123456789abcdefn;

/** Philox 4x32 with ten rounds, from "Parallel random numbers: as easy as 1, 2, 3". */
function philox(counter, stream) {
  const word = (value) => BigInt.asUintN(32, value);
  let [a, b, c, d] = [counter, 0, stream, 0].map(BigInt);
  for (let round = 0n; round < 10n; round++) {
    const keys = [SEED + round * 0x9e3779b9n, (SEED >> 32n) + round * 0xbb67ae85n];
    const [p, q] = [a * 0xd2511f53n, c * 0xcd9e8d57n];
    [a, b, c, d] = [(q >> 32n) ^ b ^ keys[0], q, (p >> 32n) ^ d ^ keys[1], p].map(word);
  }
  return [a, b, c, d].map(Number);
}

/** From Marsaglia's "Xorshift RNGs". */
function xorwow([x, y, z, w, v, d], count) {
  return range(count, () => {
    const t = x ^ (x >>> 2);
    [x, y, z, w, v, d] = [y, z, w, v, v ^ (v << 4) ^ t ^ (t << 1), (d + 362437) >>> 0];
    return (v + d) >>> 0;
  });
}

describeLibrary('cuRAND', SOURCE, (launch) => {
  it('gives each thread its own stream of Philox', async () => {
    const drawn = new Uint32Array(6 * 50);
    await launch('philox', { block: 50 }, SEED, drawn);
    const streams = range(50, (thread) =>
      [...philox(0, thread), ...philox(1, thread)].slice(thread % 3).slice(0, 6),
    );
    expect([...drawn]).toEqual(streams.flat());
  });

  it('draws normal pairs by the Box-Muller transform', async () => {
    const drawn = new Float32Array(2 * 256);
    await launch('normal', { block: 256 }, SEED, drawn);
    const expected = range(256).flatMap((thread) => {
      const [u, v] = philox(0, thread).map((bits) => (bits + 0.5) / 2 ** 32);
      return [Math.sin, Math.cos].map((f) => Math.sqrt(-2 * Math.log(u)) * f(2 * Math.PI * v));
    });
    expect([...drawn]).toEqual(expected.map((value) => expect.closeTo(value, 4)));
    expect(sum(drawn.map((value) => value ** 2)) / drawn.length).toBeCloseTo(1, 0);
  });

  it('skips ahead in XORWOW to where stepping gets', async () => {
    const [start, drawn] = [new Uint32Array(6), new Uint32Array(37 * 40)];
    await launch('xorwow', { block: 40 }, start, drawn);
    expect(start).not.toContain(0);
    expect([...drawn]).toEqual(xorwow(start, drawn.length));
  });
});
