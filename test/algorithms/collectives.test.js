// <gpu-offload/collectives.h> in a user's own kernel.
import { expect, test } from 'vitest';
import { registerModule } from 'gpu-offload';
import { QUICK_BUILD } from '../check/quick-build.js';
import { describeEachDevice } from '../support/devices.js';
import { seeded } from './support/arrays.js';

const file = new URL('collectives.cu', import.meta.url);
const collect = registerModule({ file, ...QUICK_BUILD }).kernel('collect');

const compose = (lines) =>
  lines.reduce(
    ([scale, offset], [m, c]) => [Math.imul(scale, m) >>> 0, (Math.imul(offset, m) + c) >>> 0],
    [1, 0],
  );

describeEachDevice('the collectives', (device) => {
  const { warpSize } = device.properties;
  const blocks = [[1], [31], [32], [33], [64], [65], [100], [5, 7, 3], [16, 16], [1024]];

  test.each(blocks.map((block) => [block]))('keep the order of a block of %j', async (block) => {
    const count = block.reduce((a, b) => a * b);
    const below = seeded(count);
    const lines = Array.from({ length: count }, () => [2 * below(2 ** 31) + 1, below(2 ** 32)]);
    const results = new Uint32Array(16 * count);
    await device.launch(collect, { grid: 1, block }, Uint32Array.from(lines.flat()), results);

    const all = compose(lines);
    const bytes = lines.reduce((sum, [, offset]) => (sum + offset) % 256, 0);
    const expected = lines.flatMap((_, thread) => {
      const first = thread - (thread % warpSize);
      const inWarp = [thread + 1, thread, first + warpSize].map((end) => lines.slice(first, end));
      const inBlock = [thread + 1, thread].map((end) => lines.slice(0, end));
      return [...[...inWarp, ...inBlock].flatMap(compose), ...all, ...all, bytes, warpSize];
    });
    expect([...results]).toEqual(expected);
  });
});
