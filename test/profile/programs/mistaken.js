// Small programs with a mistake, each beside its correction. A comment names each call involved.
import { alloc, from, release, to, tofrom } from 'gpu-offload';
import { add, assign, ints, N, ONE, peek, poke, viaScratch } from './kernels.js';

const named = (name) => ({ name });

export const mistaken = {
  'a change that was never uploaded': {
    expected: ['stale read', 'source of assign'],
    async faulty(device, x = ints()) {
      await device.enterData(to(x)); // last copied
      x[7] = 0;
      await device.launch(assign, N, N, x, ints()); // launched
      await device.exitData(release(x));
    },
    corrected: (device, x = ints()) =>
      device.region([to(x)], async () => {
        x[7] = 0;
        await device.launch(assign, 5, 5, x.subarray(10, 15), ints());
        await device.update(to(x.subarray(7, 8)));
        await device.launch(assign, N, N, x, ints());
        x[8] = 0;
        await device.launch(add, N, N, 1, tofrom(x, { always: true }));
        await device.launch(assign, N, N, x, ints());
      }),
  },
  'results mapped one way': {
    expected: ['dropped results', '"sums"'],
    async faulty(device, x = ints()) {
      await device.enterData(to(x, named('sums')));
      await device.launch(add, N, N, 1, x); // written
      await device.exitData(release(x)); // unmapped
    },
    corrected: (device, x = ints(), y = ints()) =>
      device.region([to(x), from(y)], async () => {
        await device.launch(add, N, N, 1, x);
        await device.launch(assign, N, N, x, y);
      }),
  },
  'results left in scratch memory': {
    expected: ['dropped results', 'target of assign'],
    async faulty(device) {
      await device.launch(assign, N, N, ints(), alloc(ints())); // unmapped, written
    },
    corrected: (device) => device.launch(viaScratch, ONE, alloc(ints()), from(ints())),
  },
  'results lost in a shutdown': {
    expected: ['dropped results', 'x of add'],
    async faulty(device, x = ints()) {
      await device.enterData(to(x));
      await device.launch(add, N, N, 1, x); // written
      await device.shutdown(); // unmapped
    },
    async corrected(device, x = ints()) {
      await device.enterData(to(x));
      await device.launch(add, N, N, 1, x);
      await device.update(from(x));
      await device.shutdown();
    },
  },
  'a from inside a region': {
    expected: ['nothing copied back', 'Int32Array(100)'],
    async faulty(device, y = ints()) {
      const body = () => device.launch(assign, N, N, ints(), from(y)); // from()
      await device.region([tofrom(y)], body); // mapped
    },
    corrected: (device, y = ints()) =>
      device.region([alloc(y)], () =>
        device.launch(assign, N, N, ints(), from(y, { always: true })),
      ),
  },
  'one exit for two entries': {
    expected: ['nothing copied back', '"twice"'],
    async faulty(device, x = ints()) {
      for (let i = 0; i < 2; i++) await device.enterData(to(x, named('twice'))); // mapped
      await device.exitData(from(x)); // from()
      await device.exitData(release(x));
    },
    async corrected(device, x = ints()) {
      for (let i = 0; i < 2; i++) await device.enterData(to(x));
      await device.exitData(from(x, { delete: true }));
    },
  },
  'a write before an upload is done': {
    expected: ['changed while pending', 'source of assign'],
    async faulty({ queue }, x = ints()) {
      queue.launch(assign, N, N, x, ints()); // upload queued
      x[0] = 0;
      await queue.wait();
    },
    async corrected(device, x = ints()) {
      const other = device.createQueue();
      other.launch(assign, N, N, x, ints());
      device.queue.after(other.record());
      device.queue.waitSync();
      x[0] = 0;
      await device.launch(assign, N, N, x, ints());
      x[0] = 1;
      await other.close();
    },
  },
  'a write before a download is done': {
    expected: ['changed while pending', 'x of add'],
    async faulty({ queue }, x = ints()) {
      queue.launch(add, N, N, 1, x); // download queued
      x[0] = 0;
      queue.launch(add, N, N, 1, x);
      await queue.wait();
    },
    async corrected({ queue }, x = ints()) {
      queue.launch(add, N, N, 1, x);
      queue.launch(add, 5, 5, 1, x.subarray(0, 5));
      for (const event = queue.record(); !event.done;);
      x[0] = 0;
    },
  },
  'threads past the end': {
    expected: ['overrun', '"short"'],
    async faulty(device) {
      await device.launch(add, N + 1, N + 1, 1, tofrom(ints(), named('short'))); // launched
    },
    corrected: (device) => device.launch(add, N + 1, N, 1, ints().subarray(0, N)),
  },
  'a write that faults': {
    expected: ['overrun', '"large"'],
    async faulty(device) {
      const array = device.allocate(Int32Array, 100_032, named('large'));
      await faults(device.launch(poke, ONE, array, array.length)); // launched
      device.free(array);
    },
    async corrected(device) {
      const array = device.allocate(Int32Array, 100_032);
      await device.launch(poke, ONE, array, array.length - 1);
      device.free(array);
    },
  },
  'a read at the next boundary': {
    expected: ['overrun', 'source of peek'],
    async faulty(device) {
      await faults(device.launch(peek, ONE, new Int32Array(100_001), 100_032, ints())); // launched
    },
    corrected: (device) => device.launch(peek, ONE, new Int32Array(100_001), 100_031, ints()),
  },
};

async function faults(launch) {
  const error = await launch.catch((thrown) => thrown);
  if (error?.code !== 'ERR_KERNEL_FAULT') throw new Error(`Expected a fault, but got ${error}.`);
}
