/* eslint @typescript-eslint/no-require-imports: off */
/* global expect, jest, test */
// Jest runs this in a context whose arrays, objects, errors and promises are not Node's own.
const { subscribe, unsubscribe } = require('node:diagnostics_channel');
const { readFileSync } = require('node:fs');
const { pathToFileURL } = require('node:url');
const { attachTool, getDevice, OffloadError, registerModule, to, tofrom } = require('gpu-offload');
const { startProfile } = require('gpu-offload/profile');

const device = getDevice();
const square = registerModule({ file: pathToFileURL('square.cu') }).kernel('square');

test('a launch takes its arrays, shared ones too', async () => {
  const shared = new Float32Array(new SharedArrayBuffer(8)).fill(3);
  const x = Float32Array.of(2, 3);
  await device.launch(square, { grid: [1], block: 2 }, 2, x);
  await device.launch(square, 2, 2, shared);
  expect([x, shared]).toEqual([Float32Array.of(4, 9), Float32Array.of(9, 9)]);
});

test('PTX is translated, under fake timers too', async () => {
  jest.useFakeTimers();
  const kernel = registerModule({ file: 'square.ptx' }).kernel('square', { params: ['float*'] });
  const x = Float32Array.of(2, 3);
  await device.launch(kernel, { grid: 1, block: 2 }, x);
  expect([[...x], jest.getTimerCount()]).toEqual([[4, 9], 0]);
  jest.useRealTimers();
});

test('options and values by copy are accepted', async () => {
  const source = '__global__ void k(float2 v, float* x) { *x = v.x * v.y + ADD; }';
  const module = registerModule({ source, defines: { ADD: 1 }, flags: { cpu: ['-O1'] } });
  const x = new Float32Array(1);
  await device.launch(module.kernel('k'), 1, Float32Array.of(2, 3), x);
  expect(x[0]).toBe(7);
  registerModule({ images: [Uint8Array.from(readFileSync('square.cu'))] }).kernel('square');
});

test("the arrays that come back are of the test's own classes", async () => {
  const x = Float32Array.of(1, 2);
  const array = device.allocate(Float32Array, 2);
  await device.copy(array, x);
  expect(await array.read()).toStrictEqual(x);
  expect(await device.region([to(x)], () => device.mapped(x).read())).toStrictEqual(x);
  expect(device.allocatePinned(Float32Array, 2)).toBeInstanceOf(Float32Array);
  expect(device.allocateManaged(BigInt64Array, 2)).toBeInstanceOf(BigInt64Array);
});

test("a region waits for the test's promise, and passes its error on", async () => {
  const x = Float32Array.of(3);
  const later = () => new Promise(setImmediate).then(() => device.launch(square, 1, 1, x));
  await device.region([tofrom(x)], later);
  expect(x[0]).toBe(9);
  const error = new RangeError('mine');
  await expect(device.region([tofrom(x)], () => Promise.reject(error))).rejects.toBe(error);
});

test("Jest's matchers know the package's errors", async () => {
  expect(() => getDevice('nothing')).toThrow(OffloadError);
  const refused = device.launch(square, 1, 1, Int32Array.of(1));
  await expect(refused).rejects.toThrow(/Float32Array/);
  await expect(refused).rejects.toMatchObject({ code: expect.stringMatching(/^ERR_/) });
});

test('tools and the profiler watch the runtime that the test uses', async () => {
  const kinds = [];
  const tool = attachTool({ end: ({ kind }) => kinds.push(kind) });
  const profile = startProfile();
  await device.launch(square, 1, 1, new Float32Array(1));
  tool.detach();
  expect(kinds).toContain('launch');
  expect(JSON.stringify(profile.stop())).toContain('square');
});

test("the checker names the test's line", async () => {
  const findings = [];
  const note = (finding) => findings.push(finding);
  subscribe('gpu-offload:check', note);
  const x = Float32Array.of(1);
  await device.region([tofrom(x)], () => {
    x[0] = 2;
    return device.launch(square, 1, 1, x);
  });
  unsubscribe('gpu-offload:check', note);
  expect(JSON.stringify(findings)).toMatch(/realm\.test\.js:\d+/);
});
