// Faults that generated kernels have shown, each cut down to a small kernel.
import { getDevice, registerModule } from 'gpu-offload';
import { expect, test } from 'vitest';

// With vectors of 64 bytes, g++ 12 crashed on the conversion to f64.
test('a division by a value of each lane compiles at -O0', async () => {
  const divide = registerModule({
    source: '__global__ void divide(int* x) { x[threadIdx.x] = 1000 / x[threadIdx.x]; }',
    flags: { cpu: ['-O0'] },
  }).kernel('divide');
  const x = Int32Array.from({ length: 32 }, (_, lane) => 2 * lane - 31);
  const expected = x.map((divisor) => Math.trunc(1000 / divisor));
  await getDevice('cpu').launch(divide, { grid: 1, block: 32 }, x);
  expect(x).toEqual(expected);
});
