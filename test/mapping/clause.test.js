import { expect, test } from 'vitest';
import { alloc, from, getDevice, release, to, tofrom } from 'gpu-offload';
import { expectError } from '../support/expectations.js';

const device = getDevice('cpu');
const x = new Int32Array(6);
const strided = { runs: 2, length: 1, step: 2 };

test('a clause is immutable and reusable', async () => {
  const options = { always: false };
  const clause = to(x, options);
  options.always = true;
  expect([clause.type, clause.view]).toEqual(['to', x]);
  expect(() => (clause.type = 'from')).toThrow(TypeError);
  await device.region([clause], () => device.region([clause], () => {}));
  expect(device.stats().uploads).toBe(1);
});

test.each([
  [() => to([1, 2]), /typed array.*got an Array/],
  [() => to(x.buffer), /got an ArrayBuffer/],
  [() => to(x, { allways: true }), /"allways".*always/],
  [() => to(x, { always: 1 }), /always must be true or false/],
  [() => to(x, { zero: false }), /"zero"/],
  [() => tofrom(x, { strided }), /"strided"/],
  [() => alloc(x, { name: 3 }), /name must be a string/],
  [() => to(x, { strided: { runs: 4, length: 1, step: 2 } }), /span 7 elements.*only 6/],
  [() => to(x, { strided: { runs: 2, length: 2, step: 1 } }), /strided.step/],
  [() => to(new Int32Array(new ArrayBuffer(4, { maxByteLength: 8 }))), /resizable/],
  [() => device.enterData(x), /Clause 1 of enterData.*to\(\) or alloc\(\)/],
  [() => device.enterData({ type: 'to', view: x }), /Clause 1/],
  [() => device.enterData(to(x), from(x)), /enterData takes.*from\(\)/],
  [() => device.exitData(to(x)), /exitData takes/],
  [() => device.update(tofrom(x)), /update takes/],
  [() => device.enterData(to(x, { strided })), /strided is only for update/],
  [() => device.region([release(x)], () => {}), /region takes/],
  [() => device.region([from(x, { delete: true })], () => {}), /delete is only for exitData/],
  [() => device.region(to(x), () => {}), /an array/],
  [() => device.region([to(x)]), /a function/],
])('refuses %s', async (call, message) => {
  await expectError(call, 'ERR_INVALID_ARGUMENT', message);
  expect(device.mappings()).toEqual([]);
});

test('a Device rejects where a Queue throws', async () => {
  expect(() => device.queue.enterData(from(x))).toThrow(/enterData takes/);
  await expect(device.enterData(from(x))).rejects.toThrow(/enterData takes/);
});

test('a view cannot lie about its size', async () => {
  const liar = Object.defineProperty(Int32Array.of(1), 'byteLength', { value: 1 << 20 });
  await device.region([to(liar)], () => expect(device.mappings()[0].byteLength).toBe(4));
});
