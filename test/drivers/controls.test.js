import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { expect, test } from 'vitest';
import { gpu } from '../cuda/stand-in-gpus.js';
import { park } from './cuda-stand-in.js';

test('a parked call lets others by, and another thread can release it', async () => {
  const array = gpu.allocate(Int32Array, 1, { zero: false });
  const gate = park('run:fill', { skip: 1 });
  await gpu.fill(array, 1);
  const second = gpu.fill(array, 2);
  await gate.reached();

  const [seen, queue] = [new Int32Array(1), gpu.createQueue()];
  queue.copy(seen, array);
  await queue.close();
  expect(seen[0]).toBe(1);

  const controls = new URL('cuda-stand-in.js', import.meta.url);
  const script = `import('${controls}').then(({ rule }) => rule(${gate.id}).release())`;
  await once(new Worker(script, { eval: true }), 'exit');
  await second;
  expect((await array.read())[0]).toBe(2);
});
