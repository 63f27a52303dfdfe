// NVRTC runs inside the process, and must leave its signal handlers as they are.
import { expect, test } from 'vitest';
import { runChild } from '../support/child.js';

// No other test has this source, so each child compiles it.
const sourceFor = (name) => `__global__ void ${name}_${Date.now()}(int* x) { *x = 1; }`;

test.each(['SIGINT', 'SIGTERM'])('%s ends a process that has compiled', async (name) => {
  const { signal } = await runChild(
    async ({ getDevice, registerModule, data }) => {
      await getDevice('cpu').load(registerModule(data.source));
      process.kill(process.pid, data.name);
      await new Promise(() => setInterval(() => {}, 1000));
    },
    { data: { name, source: sourceFor(name) } },
  );
  expect(signal).toBe(name);
});

test('a listener hears every signal that comes during a compile', async () => {
  const { value, code } = await runChild(
    async ({ getDevice, registerModule, data }) => {
      const { once } = process.getBuiltinModule('node:events');
      let isLoaded = false;
      const load = getDevice('cpu').load(registerModule(data));
      load.then(() => (isLoaded = true));
      process.on('SIGINT', () => {});
      const timer = setInterval(() => {}, 1000);
      let heard = 0;
      for (; !isLoaded; heard++) {
        process.kill(process.pid, 'SIGINT');
        await once(process, 'SIGINT');
      }
      clearInterval(timer);
      return heard;
    },
    { data: sourceFor('listened') },
  );
  expect(code).toBe(0);
  expect(value).toBeGreaterThan(0);
});
