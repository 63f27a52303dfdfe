import { to } from 'gpu-offload';
import { beforeAll, expect, test } from 'vitest';
import { describeEachDevice, partnerOf } from '../support/devices.js';
import { expectError, watchStats } from '../support/expectations.js';
import { ONE_THREAD } from '../support/kernels.js';
import { jobOf, kernel, module } from './struct-kernels.js';

const floats = (length = 2) => new Float32Array(length);
const int = () => new Int32Array(1);
const job = (changes) => ({ ...jobOf(floats(), floats()), ...changes });
const box = (changes) => job({ box: { ...job().box, ...changes } });
const without = (object, key) =>
  Object.fromEntries(Object.entries(object).filter(([k]) => k !== key));

function chainOf(length) {
  let node = null;
  while (length-- > 0) node = { value: 1, next: node };
  return node;
}

function cycle() {
  const node = { value: 1, next: null };
  return (node.next = { value: 2, next: node });
}

/** It has 2 ** 30 paths, but only 30 objects. */
function forks() {
  let fork = null;
  for (let depth = 0; depth < 30; depth++) fork = { sides: [fork, fork] };
  return fork;
}

const endless = () => ({
  value: 1,
  get next() {
    return endless();
  },
});

class WithGetter {
  next = null;
  get value() {
    return 1;
  }
}

const raw = (index, value) =>
  [int(), int(), int(), { either: int(), n: 0 }, new Int32Array(4)].with(index, value);

const REFUSALS = [
  [/Argument 1.*but got a Map/, 'byPointer', Object.assign(new Map(), job())],
  [/job\.box\.low\[1\] must be a number, but got "2"/, 'byValue', box({ low: [1, '2'] })],
  [/job\.box\.low\[0\] must be a number, but got undefined/, 'byPointer', box({ low: Array(2) })],
  [/job\.box\.low must be an array of 2.*an array of 3/, 'byValue', box({ low: [1, 2, 3] })],
  [
    /job\.box\.low must be a Float32Array.*an Int32Array/,
    'byValue',
    box({ low: new Int32Array(2) }),
  ],
  [/job\.box\.low must be an array of 2.*an Object/, 'byValue', box({ low: { x: 1, y: 2 } })],
  [/job\.box\.high\.z is missing/, 'byValue', box({ high: { x: 1, y: 2 } })],
  [/job\.box must be an object \{ low, high \}.*got null/, 'byValue', job({ box: null })],
  [/job\.box must be an object.*got a Map/, 'byValue', job({ box: new Map() })],
  [/job\.n must be a whole number.*2\.5/, 'byValue', job({ n: 2.5 })],
  [/job\.mode must be a whole number from 0 to 255/, 'byValue', job({ mode: 256 })],
  [/job\.mode is missing/, 'byValue', without(job(), 'mode')],
  [/job\.y must be a Float32Array.*undefined/, 'byValue', job({ y: undefined })],
  [
    /job\.y must be a Float32Array, but got a Float64Array/,
    'byPointer',
    job({ y: to(new Float64Array(1)) }),
  ],
  [/job\.x must be a Float32Array.*an Array/, 'byValue', job({ x: [1, 2] })],
  [/job\.size is not a field: Job is \{ n, mode, box, x, y \}/, 'byValue', job({ size: 1 })],
  [/job\["a\\nb"\] is not a field/, 'byValue', job({ 'a\nb': 1 })],
  [/Argument 1 \(Job job\).* must be an object.*an array of 0/, 'byValue', []],
  [/argument 2 of each.*jobs\[1\]\.n must/, 'each', 2, [job(), job({ n: null })]],
  [/make the pointer const/, 'change', job()],
  [/argument 2 of vectors.*c\[1\] must be a whole number/, 'vectors', [0, 0, 0], [0, -1], null],
  [/rows\[1\] must be a Float32Array, but got an Int32Array/, 'firsts', 0, [null, int()], null],
  [/rows\[1\] must start at a multiple of 16 bytes/, 'quads', [null, floats(8).subarray(1)]],
  [
    /r\.more\[1\] must be an Int32Array/,
    'rows',
    { rows: [null, null], more: [null, 3], count: 0 },
    null,
  ],
  [/node\.value is missing.* enumerable/, 'chain', new WithGetter(), null],
  [/node\.next\.next leads back to itself/, 'chain', cycle(), null],
  [/node(\.next){32} is nested behind more than 32 pointers/, 'chain', chainOf(33), null],
  [/nested behind more than 32/, 'chain', chainOf(100_000), null],
  [/nested behind more than 32/, 'chain', endless(), null],
  [/past the 4095 pointers/, 'forks', forks()],
  [/rows\[4094\] is past the 4095 pointers/, 'mark', 0, Array(4095).fill(int())],
  [/past the 1048576 bytes|more than 4194304 values/, 'mark', 0, Array(2 ** 32 - 1)],
  [/large\.cells is past the 32764 bytes/, 'large', { cells: new Int32Array(9000) }, null],
  [/exactly 4 bytes.*Either is a union/, 'raw', ...raw(0, { i: 1 })],
  [/Bits has the bit-field flags/, 'raw', ...raw(1, { flags: 1 })],
  [/Page is aligned to more than 256 bytes/, 'page', { n: 1 }],
  [/Secret has.*hidden/, 'raw', ...raw(2, { hidden: 1 })],
  [/holder\.either must be a view.*union/, 'raw', ...raw(3, { either: { i: 1 }, n: 0 })],
  [/Bits has the bit-field flags/, 'rawPointer', { flags: 1 }],
];

describeEachDevice('a bad object', (device) => {
  beforeAll(() => device.load(module));

  async function expectRefusal(pattern, name, ...args) {
    const error = ['ERR_INVALID_ARGUMENT', pattern];
    const growth = watchStats(device);
    await expectError(() => device.launch(kernel(name), ONE_THREAD, ...args), ...error);
    await expectError(() => device.queue.launch(kernel(name), ONE_THREAD, ...args), ...error);
    expect(growth()).toMatchObject({ mappings: 0, liveBytes: 0, uploads: 0, launches: 0 });
  }

  for (const [pattern, name, ...args] of REFUSALS) {
    test(`gives ${pattern.source}`, () => expectRefusal(pattern, name, ...args));
  }

  test('is refused in the same way if its launch is deferred', async () => {
    const deferred = [device.shutdown()];
    for (const [pattern, name, ...args] of REFUSALS) {
      const launch = () => device.launch(kernel(name), ONE_THREAD, ...args);
      deferred.push(expectError(launch, 'ERR_INVALID_ARGUMENT', pattern));
    }
    await Promise.all(deferred);
  });

  test('may hold an array of another device, or a posted one', async () => {
    const array = partnerOf(device).allocate(Float32Array, 2);
    await expectRefusal(/job\.x is an array on/, 'byPointer', job({ x: array }));
    await expectRefusal(/job\.x must.*share\(\)/, 'byValue', job({ x: structuredClone(array) }));
    await expectRefusal(/Argument 1.*share\(\)/, 'byPointer', structuredClone(array));
    await expectRefusal(/Argument 1.*openShared/, 'byPointer', array.share());
    array.device.free(array);
  });

  test("passes on a getter's own error, and the next launch is sound", async () => {
    const error = new Error('from a getter');
    const bad = {
      ...job(),
      get y() {
        throw error;
      },
    };
    await expect(device.launch(kernel('each'), ONE_THREAD, 1, [bad])).rejects.toBe(error);
    const good = job();
    await device.launch(kernel('each'), ONE_THREAD, 1, [good]);
    expect([...good.y]).toEqual([5, 5]);
  });
});
