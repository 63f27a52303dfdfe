import { expect, test } from 'vitest';
import { registerModule } from 'gpu-offload';
import { describeWithPtx, range } from './support/cases.js';
import { matrixOf, multiply, randomValue } from './support/layouts.js';
import { FORMATS, seeded } from './support/numbers.js';

const [M, N, K] = [64, 48, 80];

const random = seeded(5);
const A = matrixOf(M, K, () => randomValue('f16', random));
const B = matrixOf(K, N, () => randomValue('f16', random));
const C = multiply(
  A,
  B,
  matrixOf(M, N, () => 0),
  '',
);

const halvesOf = (matrix) => Uint16Array.from(matrix.flat(), (x) => Number(FORMATS.f16.encode(x)));

describeWithPtx("NVIDIA's headers", 80, (device) => {
  const module = registerModule({ file: new URL('tensor-cores.cu', import.meta.url) });

  test.each(['withWmma', 'withMma'])('%s multiplies matrices', async (name) => {
    const c = new Float32Array(M * N);
    const shape = { grid: [N / 16, M / 32], block: 64 };
    await device.launch(module.kernel(name), shape, halvesOf(A), halvesOf(B), c, N, K);
    expect(c.map((x) => x + 0)).toEqual(Float32Array.from(C.flat()));
  });

  test('an awbarrier holds the threads of a block together', async () => {
    const x = Int32Array.from(range(96));
    await device.launch(module.kernel('rotate'), { grid: 1, block: 96 }, x, 7);
    expect([...x]).toEqual(range(96, (i) => (i + 7) % 96));
  });
});
