import { expect, test } from 'vitest';
import { runChild } from '../support/child.js';

test('a kernel that races everywhere gives a bounded report, which counts the rest', async () => {
  const LINES = 200;
  const { code, stderr, value } = await runChild(
    async ({ getDevice, registerModule, load, data: lines }) => {
      const { subscribe } = await load('node:diagnostics_channel');
      let published = 0;
      subscribe('gpu-offload:check', () => published++);
      // Each line races with itself alone, in every thread of every block.
      const body = Array.from({ length: lines }, (_, line) => `x[${2 * line}] = i + ${line};`);
      const clash = registerModule(`__global__ void clash(int* x) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        ${body.join('\n')}
      }`).kernel('clash');
      const x = new Int32Array(2 * lines);
      for (let i = 0; i < 2; i++) await getDevice('cpu').launch(clash, 4096, x);
      return published;
    },
    { data: LINES, env: { OFFLOAD_CHECK: '1' } },
  );
  expect(code, stderr).toBe(0);
  expect(stderr.match(/^gpu-offload check: race/gm)).toHaveLength(value);
  expect(value).toBeLessThan(LINES);
  expect(stderr.match(/left out \d+ more findings in clash/g)).toEqual([
    `left out ${LINES - value} more findings in clash`,
  ]);
});

test('running out of shadow memory fails the launch, and the next is checked', async () => {
  const { code, stderr, value } = await runChild(
    async ({ getDevice, registerModule }) => {
      const device = getDevice('cpu');
      const number = registerModule(`__global__ void number(int length, int* x) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        x[i % length] = i;
      }`).kernel('number');
      const [large, small] = [device.allocate(Int32Array, 2 ** 23), new Int32Array(256)];
      const { code, message } = await device
        .launch(number, 2 ** 23, 2 ** 23, large)
        .catch((e) => e);
      await device.launch(number, 256, 256, small);
      await device.launch(number, 256, 1, new Int32Array(1));
      return { code, message, last: small[255] };
    },
    { env: { OFFLOAD_CHECK: '1', OFFLOAD_CHECK_MEMORY: '8M' } },
  );
  expect(code, stderr).toBe(0);
  expect(value).toEqual({
    code: 'ERR_OUT_OF_MEMORY',
    message: expect.stringMatching(/number[^]*OFFLOAD_CHECK_MEMORY/),
    last: 255,
  });
  expect(stderr.match(/^gpu-offload check: [^:]*/gm)).toEqual(['gpu-offload check: race']);
});
