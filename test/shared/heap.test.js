// Few programs make the heap grow, so these tests do it on purpose.
import { expect, onTestFinished, test, vi } from 'vitest';
import { from, getDevice, to } from 'gpu-offload';
import { threadForTest } from '../support/actors.js';
import { runChild } from '../support/child.js';
import { addon, heapWords, runtimeOf } from '../support/internals.js';
import { sharedInts } from '../support/kernels.js';

const device = getDevice('cpu');

/** Uses up the heap behind this thread's back, so that whatever comes next lies past its views. */
const outgrowViews = () => addon.allocateWords(heapWords().length);

test('a thread keeps its first views through 100,000 mappings and 8 queues', async () => {
  const { value } = await runChild(async ({ getDevice, load, to }) => {
    const { heapWords } = await load('./test/support/internals.js');
    const [device, first] = [getDevice('cpu'), heapWords()];
    const queues = Array.from({ length: 8 }, () => device.createQueue());
    const all = new Int32Array(100_000);
    for (let i = 0; i < all.length; i++) queues[i % 8].enterData(to(all.subarray(i, i + 1)));
    await Promise.all(queues.map((queue) => queue.wait()));
    return [device.stats().mappings, heapWords() === first];
  });
  expect(value).toEqual([100_000, true]);
});

test('a copy looks through a ring that another thread opened while it had the lock', async () => {
  const [x, flag] = [Int32Array.of(1), sharedInts(1)];
  const { state, transactions } = runtimeOf(device);
  const other = threadForTest(device);
  await Promise.all([other.run(() => {}), device.enterData(to(x))]);
  const opened = other.run(({ queue }, flag) => (Atomics.wait(flag, 0, 0), queue.update()), flag);
  const { writer } = transactions;
  const { firstRing } = state;
  vi.spyOn(writer, 'begin').mockImplementationOnce((ring) => {
    outgrowViews();
    Atomics.store(flag, 0, 1);
    Atomics.notify(flag, 0);
    while (state.firstRing === firstRing) Atomics.load(flag, 0);
    writer.begin(ring);
  });
  await Promise.all([device.exitData(from(x.fill(0))), opened]);
  expect(x[0]).toBe(1);
});

test('a thread finds the records that another made past its views', async () => {
  const x = sharedInts(2048, 1);
  const other = threadForTest(device);
  await other.run(({ device }) => device.update());
  outgrowViews();
  await other.run(({ queue, to }, x) => {
    for (let i = 0; i < x.length; i++) queue.enterData(to(x.subarray(i, i + 1)));
    return queue.wait();
  }, x);
  const last = x.subarray(-1).fill(0);
  await device.exitData(from(last));
  expect([last[0], device.stats().mappings]).toEqual([1, x.length - 1]);
});

test('a queue works with its ring past the views', async () => {
  const x = Int32Array.of(1);
  // A closed queue's ring would serve again, so this opens more than the other tests have closed.
  const queues = Array.from({ length: 3 }, () => device.createQueue());
  onTestFinished(() => Promise.all(queues.map((queue) => queue.close())));
  outgrowViews();
  for (const queue of queues) queue.enterData(to(x));
  queues[2].fill(device.mapped(x), 7);
  for (const queue of queues) queue.exitData(from(x));
  await queues[2].wait();
  expect(x[0]).toBe(7);
});
