import { from, registerModule, release, to, tofrom } from 'gpu-offload';
import { beforeAll, expect, test } from 'vitest';
import { describeEachDevice } from '../support/devices.js';
import { expectError, recordOperations, watchStats } from '../support/expectations.js';
import { createGate, quiesce } from '../support/gates.js';
import { gc } from '../support/gc.js';
import { ONE_THREAD, registerKernels } from '../support/kernels.js';
import { jobOf, kernel, module, SOURCE } from './struct-kernels.js';

const floats = (...values) => Float32Array.from(values);
const ints = (...values) => Int32Array.from(values);
const common = registerKernels();

describeEachDevice('objects as arguments', (device) => {
  const launch = (name, ...args) => device.launch(kernel(name), ONE_THREAD, ...args);
  beforeAll(() => device.load(module));

  test.each(['byValue', 'byPointer'])('%s maps each array as its field says', async (name) => {
    const [x, y] = [floats(1, 2), floats(0, 0, 9)];
    const growth = watchStats(device);
    await launch(name, jobOf(x, y));
    expect([...y]).toEqual([6, 7, 9]);
    const table = name === 'byPointer' ? (await device.struct(module, 'Job')).size : 0;
    expect(growth()).toMatchObject({
      uploadedBytes: 20 + table,
      downloadedBytes: 12,
      mappings: 0,
      liveBytes: 0,
    });
  });

  test.each(['byValue', 'byPointer'])('%s takes clauses and device arrays', async (name) => {
    const [x, y] = [await device.upload(floats(0, 1, 2)), floats(7, 7)];
    await launch(name, { ...jobOf(x.subarray(1), from(y)), mode: 1 });
    expect([...y]).toEqual([5, 10]);
    device.free(x);
    await expectError(() => launch(name, jobOf(x, y)), 'ERR_STALE_HANDLE');
    const absent = to(floats(1), { present: true });
    await expectError(() => launch(name, jobOf(absent, y)), 'ERR_NOT_PRESENT');
  });

  test('present arrays are not copied, and overlapping ones share a mapping', async () => {
    const x = floats(1, 2, 3);
    await device.region([tofrom(x)], async () => {
      const growth = watchStats(device);
      for (let i = 0; i < 2; i++) await launch('byValue', jobOf(x, x));
      expect(growth()).toMatchObject({ uploads: 0, downloads: 0 });
    });
    await launch('each', 2, [jobOf(x, x.subarray(1), 1), jobOf(x.subarray(1), x.subarray(2), 1)]);
    expect([...x]).toEqual([11, 16, 21]);
  });

  test('fields may come in any order, from a class, and as views', async () => {
    const y = floats(0);
    const box = { high: floats(0, 0, 4), low: floats(0, 6) };
    const job = Object.assign(new (class Job {})(), { y, x: floats(1), box, mode: 0, n: 1n });
    await launch('byValue', job);
    expect(y[0]).toBe(11);
  });

  test('a vector takes an array or an object', async () => {
    const out = new Float64Array(3);
    await launch('vectors', [1, 2, 3], { y: 255, x: 0 }, out);
    expect([...out]).toEqual([1, 3, 255]);
  });

  test('a pointer to pointers takes an array of anything that a pointer does', async () => {
    const [array, out] = [await device.upload(floats(3)), new Float32Array(5)];
    await launch('firsts', 5, [floats(1), to(floats(2)), array, null, floats()], out);
    expect([...out]).toEqual([1, 2, 3, -1, -1]);
    await launch('firsts', 1, [], out);
    expect(out[0]).toBe(-1);
    await launch('firsts', 1, BigUint64Array.of(array.address), out);
    expect(out[0]).toBe(3);
    device.free(array);

    const rows = [ints(10), ints(20)];
    await launch('mark', 2, rows);
    expect(rows).toEqual([ints(11), ints(22)]);
  });

  test('a struct may hold arrays of pointers, and lead to others', async () => {
    const sum = ints(0);
    await launch('rows', { rows: [ints(1), ints(2)], more: [ints(4), ints(8)], count: 2 }, sum);
    expect(sum[0]).toBe(15);
    let node = null;
    for (let value = 1; value <= 32; value++) node = { value, next: node };
    await launch('chain', node, sum.fill(0));
    expect(sum[0]).toBe(528);
  });

  test('the most pointers and a large table fit in one launch', async () => {
    const rows = Array.from({ length: 4094 }, () => ints(0));
    await launch('mark', rows.length, rows);
    expect(rows.every((row, index) => row[0] === index + 1)).toBe(true);
    const out = ints(0);
    await launch('large', { cells: Array.from({ length: 9000 }, (_, index) => index) }, out);
    expect(out[0]).toBe(8999);
  });

  test("a struct's padding holds nothing of an earlier launch", async () => {
    const out = new Uint8Array(16);
    await launch('bytes', new Uint8Array(16).fill(255), out);
    await launch('bytes', { c: 1, d: 0 }, out);
    expect([...out]).toEqual([1, ...Array(15).fill(0)]);
  });

  test('a union, a bit-field and a private member take bytes', async () => {
    const out = new Int32Array(4);
    await launch('raw', ints(1), ints(2), ints(3), { either: ints(4), n: 10 }, out);
    expect([...out]).toEqual([1, 2, 3, 14]);
  });

  test('queued launches keep the values that they were called with', async () => {
    const gate = createGate(device);
    const [job, results] = [jobOf(floats(1), null, 1), [floats(0), floats(0), floats(0)]];
    device.queue.launch(common.gate, ONE_THREAD, gate.address);
    for (const [index, y] of results.entries()) {
      job.box.low[1] = index;
      device.queue.launch(kernel('byPointer'), ONE_THREAD, Object.assign(job, { y }));
    }
    gc();
    gate.open();
    await device.queue.wait();
    expect(results).toEqual([floats(4), floats(5), floats(6)]);
  });

  test('so does a launch that waits for its compile', async () => {
    const cold = registerModule({ source: SOURCE, name: 'structs.cu', defines: { COLD: '1' } });
    const job = jobOf(floats(1), floats(0), 1);
    const [y, high] = [job.y, (job.box.high = floats(0, 0, 3))];
    const done = device.launch(cold.kernel('each'), ONE_THREAD, 1, [job]);
    job.box.low[1] = high[2] = 100;
    job.y = null;
    await done;
    expect(y[0]).toBe(6);
    cold.unregister();
  });

  test('an inner array is ordered across queues, and outlives a free', async () => {
    const [gate, other] = [createGate(device), device.createQueue()];
    const [x, y] = [floats(1, 2), floats(0, 0)];
    const array = await device.upload(floats(10, 20));
    await device.enterData(to(y));
    device.queue.launch(common.gate, ONE_THREAD, gate.address);
    device.queue.launch(kernel('each'), ONE_THREAD, 2, [jobOf(x, y), jobOf(array, y, 1)]);
    device.free(array);
    const next = device.allocate(Float32Array, 2);
    other.fill(next, -1);
    other.update(from(y));
    await gate.reached();
    await quiesce();
    gate.open();
    await other.close();
    expect([...y]).toEqual([15, 7]);
    device.free(next);
    await device.exitData(release(y));
  });

  test('a kernel that is named again takes its arguments without copying them', async () => {
    await launch('byValue', jobOf(null, null, 0));
    // A copy would read the getter before the launch saw that it is no field.
    const job = {
      get unknown() {
        return expect.unreachable();
      },
    };
    await expectError(() => launch('byValue', job), 'ERR_INVALID_ARGUMENT', /not a field/);
  });

  test('a getter runs once, with no lock held, and may launch', async () => {
    const [inner, outer] = [floats(0), floats(0)];
    let calls = 0;
    const { y, ...rest } = jobOf(floats(1), outer, 1);
    await launch('byPointer', {
      ...rest,
      get y() {
        calls++;
        device.queue.launch(kernel('byPointer'), ONE_THREAD, jobOf(floats(2), inner, 1));
        return y;
      },
    });
    expect([calls, inner[0], outer[0]]).toEqual([1, 7, 6]);
  });

  test('tools see each array by its path', async () => {
    const operations = recordOperations();
    const array = await device.upload(ints(2));
    await launch('rows', { rows: [ints(1), array], more: [ints(4)], count: 1 }, ints(0));
    const { arrays } = operations.find(({ kind }) => kind === 'kernel');
    expect(arrays.map(({ parameter, readOnly }) => [parameter, readOnly]).sort()).toEqual([
      ['r.more', true],
      ['r.more[0]', true],
      ['r.rows[0]', true],
      ['r.rows[1]', true],
      ['sum', false],
    ]);
    device.free(array);
  });
});

describeEachDevice('a field that the preprocessor has a word for', (device) => {
  test('may be named defined', async () => {
    const source = `struct Entry { bool defined; int* out; };
      __global__ void tell(Entry entry) { *entry.out = entry.defined; }`;
    const out = ints(0);
    await device.launch(registerModule(source).kernel('tell'), ONE_THREAD, { defined: true, out });
    expect(out[0]).toBe(1);
  });
});
