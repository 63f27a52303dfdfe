// The algorithms as a program loads them, and under the checker.
import { expect, test } from 'vitest';
import { runSource } from '../support/child.js';

test('importing gpu-offload alone loads none of them', async () => {
  const { stdout, stderr } = await runSource(`
    import { readFileSync } from 'node:fs';
    import { createRequire } from 'node:module';
    const { cache } = createRequire(import.meta.url);
    const isLoaded = () =>
      Object.keys(cache).some((path) => readFileSync(path, 'latin1').includes('reducePieces'));
    await import('gpu-offload');
    console.log(isLoaded());
    await import('gpu-offload/algorithms');
    console.log(isLoaded());`);
  expect([stdout, stderr]).toEqual(['false\ntrue\n', '']);
});

// The whole of properties.test.js can run this way too. See CONTRIBUTING.md.
test('the checker finds nothing in a sort for a GPU, or in a result that stays present', async () => {
  const source = `
    import { from, getDevice, to } from 'gpu-offload';
    import { sort } from 'gpu-offload/algorithms';
    const device = getDevice('cpu');
    const keys = Uint8Array.from({ length: 5000 }, (_, i) => i * i);
    const expected = keys.toSorted();
    await device.enterData(to(keys));
    await sort(device, keys);
    await device.exitData(from(keys));
    console.log(Buffer.compare(keys, expected));`;
  const env = { OFFLOAD_CHECK: 'strict', OFFLOAD_ALGORITHMS: 'gpu', OFFLOAD_PTX_INTERPRETED: '1' };
  expect(await runSource(source, { env })).toMatchObject({ code: 0, stdout: '0\n', stderr: '' });
});
