// Each driver call of a program fails in turn. The program hears of it or is unharmed, the next
// run is right, and nothing leaks.
import { OffloadError, registerModule } from 'gpu-offload';
import { expect, test } from 'vitest';
import { fail, live, violations } from '../drivers/cuda-stand-in.js';
import { gpu } from './stand-in-gpus.js';

const module = registerModule({ file: new URL('kernels.cu', import.meta.url) });

/** Gives 3, by way of most of the driver's functions. */
async function program() {
  const x = Int32Array.of(1);
  const held = [];
  const hold = (memory) => held[held.push(memory) - 1];
  try {
    const pinned = hold(gpu.allocatePinned(Int32Array, 1));
    const [first, second] = [0, 1].map(() => hold(gpu.allocate(Int32Array, 1, { zero: false })));
    await gpu.launch(module.kernel('increment'), 1, 1, x);
    await gpu.fill(first, x[0]);
    await gpu.launch(module.kernel('increment'), 1, 1, first);
    await gpu.copy(second, first);
    await gpu.copy(pinned, second);
    gpu.queue.record();
    await gpu.queue.wait();
    return pinned[0];
  } finally {
    held.forEach((memory) => gpu.free(memory));
  }
}

async function stop() {
  await gpu.shutdown();
  await expect.poll(() => live().context, { interval: 1 }).toBe(0);
}

test.each(['UNKNOWN', 'OUT_OF_MEMORY'])('any call may fail with %s', async (error) => {
  let rejections = 0;
  for (let skip = 0; ; skip++) {
    // Polling would make the number of calls depend on timing.
    const polls = ['cuStreamQuery', 'cuEventQuery'].map((name) => fail(name, { times: Infinity }));
    const failure = fail('*', { error, skip });
    const outcome = await program().catch((thrown) => thrown);
    [failure, ...polls].forEach((rule) => rule.release());
    if (outcome instanceof OffloadError) rejections++;
    else expect(outcome, `call ${skip}`).toBe(3);
    expect(await program(), `after call ${skip}`).toBe(3);
    await stop();
    expect(violations(), `call ${skip}`).toEqual([]);
    if (failure.hits === 0) break;
  }
  expect(rejections).toBeGreaterThan(10);
});
