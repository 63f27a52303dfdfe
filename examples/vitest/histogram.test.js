// Tests a kernel with no GPU. OFFLOAD_DEVICE=gpu runs the same tests on one.
// npx vitest run --root examples/vitest
import { from, getDevice, registerModule } from 'gpu-offload';
import { afterEach, beforeAll, expect, test } from 'vitest';

const device = getDevice(process.env.OFFLOAD_DEVICE ?? 'cpu');
const module = registerModule({ file: new URL('histogram.cu', import.meta.url) });
const histogram = module.kernel('histogram');

// A first compile can take longer than a test may.
beforeAll(() => device.load(module), 60_000);

// The checker looks for leftover mappings as a process exits, but vitest kills its workers.
afterEach(() => {
  expect(device.mappings()).toEqual([]);
});

async function countOnDevice(bytes, shape = { grid: 4, block: 256 }) {
  const counts = new Uint32Array(256);
  await device.launch(histogram, shape, bytes.length, bytes, from(counts)); // `from` starts as zeros
  return counts;
}

function countInJs(bytes) {
  const counts = new Uint32Array(256);
  for (const value of bytes) counts[value]++;
  return counts;
}

const scrambled = (length) =>
  Uint8Array.from({ length }, (_, i) => Math.imul(i, 2654435761) >>> 24);

test.each([0, 1, 255, 256, 257, 100_003])('counts %i bytes as JS does', async (length) => {
  const bytes = scrambled(length);
  expect(await countOnDevice(bytes)).toEqual(countInJs(bytes));
});

test.each([1, 33, 1024])('counts the same with blocks of %i', async (block) => {
  const bytes = scrambled(5000 + block);
  expect(await countOnDevice(bytes, { grid: 3, block })).toEqual(countInJs(bytes));
});

test('loses no count when every thread wants the same bin', async () => {
  const counts = await countOnDevice(new Uint8Array(100_000).fill(7));
  expect(counts[7]).toBe(100_000);
});

test('refuses an array of the wrong type', async () => {
  const launch = device.launch(histogram, 1, 1, Uint8Array.of(7), new Float32Array(256));
  await expect(launch).rejects.toMatchObject({ code: 'ERR_INVALID_ARGUMENT' });
});
