// Each case is a pair: what the checker must say, and a program whose last launch it must say it of.
// The first is a kind and an array's label, or null for nothing.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { alloc, getDevice, openShared, registerModule, to } from 'gpu-offload';
import { addon } from '../../support/internals.js';
import { createGate, ONE, probes, TWO } from './probes.js';

const device = getDevice('cpu');
const kernels = probes(registerModule);
const bytes = (length) => new Int8Array(length);
const allocate = (length, options) => device.allocate(Int8Array, length, { name: 'a', ...options });
const unwritten = (length) => allocate(length, { zero: false });
const peek = (array, at) => device.launch(kernels.peek, ONE, array, at, bytes(1));
const follow = (slot, at, other = null) =>
  device.launch(kernels.follow, ONE, slot, at, other, bytes(1));

/** A kernel takes the address, so the program does not. */
async function pointerTo(array) {
  const slot = new BigUint64Array(1);
  await device.launch(kernels.store, ONE, array, slot);
  return slot;
}

async function stalePointer(array) {
  const slot = await pointerTo(array);
  device.free(array);
  return slot;
}

const inMapping = (body, clause = to) => {
  const host = bytes(1000);
  return device.region([clause(host, { name: 'a' })], () => body(host));
};
const uninitialized = (host, options) => alloc(host, { ...options, zero: false });

async function inWorker(code, env = process.env) {
  const source = `const gpu = require('gpu-offload'); const device = gpu.getDevice('cpu');
    const { parentPort } = require('node:worker_threads'); parentPort.on('message', () => {}); ${code}`;
  const worker = new Worker(source, { eval: true, env });
  const [{ address, shared }] = await once(worker, 'message');
  worker.unref();
  return { worker, slot: BigUint64Array.of(address), shared };
}
const SHARE_ARRAY = `globalThis.kept = device.allocate(Int8Array, 300, { name: 'a' });
  const message = { address: kept.address, shared: kept.share() };
  device.queue.wait().then(() => parentPort.postMessage(message));`;

const OVERRUN = ['overrun', '"a"'];
const FREED = ['use after free', '"a"'];
const UNWRITTEN = ['uninitialized read', '"a"'];

const KINDS = {
  'a view': [() => bytes(300), 'argument from'],
  'a view at an odd offset': [() => bytes(400).subarray(3, 303), 'argument from'],
  'a device array': [() => allocate(300), '"a"'],
  'a subarray': [() => allocate(1000).subarray(100, 400), '"a"'],
  'a view of another type': [() => allocate(1000).view(Int32Array, 8, 75).view(Int8Array), '"a"'],
  'an opened subarray': [() => openShared(allocate(1000).subarray(100, 400).share()), '"a"'],
  'an upload': [() => device.upload(bytes(300), { name: 'a' }), '"a"'],
  'a pinned array': [() => device.allocatePinned(Int8Array, 300), 'argument from'],
  'a managed array': [() => device.allocateManaged(Int8Array, 300), 'argument from'],
  'part of a managed array': [
    () => device.allocateManaged(Int8Array, 999).subarray(9, 309),
    'argument from',
  ],
};

const bounds = Object.entries(KINDS).flatMap(([title, [make, label]]) => [
  [`the byte before ${title}`, [['overrun', label], async () => peek(await make(), -1)]],
  [`the byte after ${title}`, [['overrun', label], async () => peek(await make(), 300)]],
  [
    `both ends of ${title}`,
    [
      null,
      async () => {
        await peek(await make(), 0);
        await peek(await make(), 299);
      },
    ],
  ],
]);

async function copied(at) {
  const [source, target] = [unwritten(300), allocate(300)];
  await device.copy(source.subarray(0, 100), bytes(100));
  await device.copy(target.subarray(7, 207), source.subarray(3, 203));
  await peek(target, at);
}

const afterStrided = (at) =>
  inMapping(async (host) => {
    await device.update(to(host, { strided: { runs: 3, length: 10, step: 100 } }));
    await peek(host, at);
  }, uninitialized);

async function filled(at) {
  const array = unwritten(300);
  await device.fill(array.subarray(65, 131), 1);
  await peek(array, at);
}

async function poked(at) {
  const array = unwritten(300);
  await device.launch(kernels.poke, ONE, array, 70);
  await peek(array, at);
}

export const cases = {
  ...Object.fromEntries(bounds),
  'between two managed arrays': [
    OVERRUN,
    () => {
      const arrays = [1, 2].map(() => device.allocateManaged(Int8Array, 256));
      return peek(to(arrays[0], { name: 'a' }), 256);
    },
  ],
  'far past an array': [OVERRUN, () => peek(allocate(300), 20_000)],
  'the rest of a mapping': [OVERRUN, () => inMapping((host) => peek(host.subarray(0, 10), 10))],
  'the part that another argument covers': [
    null,
    () =>
      inMapping((host) =>
        device.launch(kernels.peekPair, ONE, host.subarray(0, 10), host.subarray(20), 20, bytes(1)),
      ),
  ],
  'the rest of an array whose address is taken': [
    null,
    () => {
      const array = allocate(300);
      return follow(BigUint64Array.of(array.address), 299, array.subarray(0, 10));
    },
  ],
  'a stored pointer': [null, () => inMapping(async (host) => follow(await pointerTo(host), 999))],
  'past a stored pointer': [
    OVERRUN,
    () => inMapping(async (host) => follow(await pointerTo(host), 1000)),
  ],
  'a device variable': [['race', '"total"'], () => device.launch(kernels.collideInVariable, TWO)],

  'a freed array': [FREED, async () => follow(await stalePointer(allocate(300)), 0)],
  'a freed array, after many of its size': [
    FREED,
    async () => {
      const slot = await stalePointer(allocate(300));
      for (let i = 0; i < 100; i++) device.free(allocate(300, { name: 'b' }));
      await follow(slot, 0, allocate(300, { name: 'c' }));
    },
  ],
  'a freed array, when the launch maps its size': [
    FREED,
    async () => follow(await stalePointer(allocate(5000)), 0, bytes(5000)),
  ],
  'a freed managed array': [
    FREED,
    async () =>
      follow(await stalePointer(device.allocateManaged(Int8Array, 300, { name: 'a' })), 0),
  ],
  'a mapping that has ended': [FREED, async () => follow(await inMapping(pointerTo), 0)],
  'an array that is freed while its launch is pending': [
    null,
    async () => {
      const gate = createGate(device);
      const array = allocate(300);
      await device.fill(array, 7);
      const [slot, seen] = [await pointerTo(array), bytes(1)];
      device.queue.launch(kernels.collideLater, ONE, gate.address, new Int32Array(1));
      const pending = device.launch(kernels.follow, ONE, slot, 299, null, seen);
      device.free(array);
      unwritten(290);
      gate.open();
      await pending;
      if (seen[0] !== 7) throw new Error(`The kernel read ${seen[0]}.`);
    },
  ],
  "a worker's array": [null, async () => follow((await inWorker(SHARE_ARRAY)).slot, 299)],
  'an array of a worker with the check off': [
    null,
    async () => {
      device.free(allocate(300));
      await follow((await inWorker(SHARE_ARRAY, { ...process.env, OFFLOAD_CHECK: '0' })).slot, 299);
    },
  ],
  "a dead worker's array": [
    FREED,
    async () => {
      const { worker, slot } = await inWorker(SHARE_ARRAY);
      await worker.terminate();
      await follow(slot, 0);
    },
  ],
  "a dead worker's array that this thread has opened": [
    null,
    async () => {
      const { worker, slot, shared } = await inWorker(SHARE_ARRAY);
      const opened = openShared(shared);
      await worker.terminate();
      await follow(slot, 299);
      device.free(opened);
    },
  ],
  'a shared array, after its last free': [
    FREED,
    async () => {
      const array = allocate(300);
      const opened = openShared(array.share());
      device.free(array);
      await follow(await stalePointer(opened), 0);
    },
  ],
  'a mapping that a worker was about to end as it died': [
    null,
    () =>
      inMapping(async (host) => {
        const slot = await pointerTo(host);
        // This is what remains when the worker's transaction has been rolled back.
        addon.setFreed(Number(slot[0]), true);
        await (await inWorker(SHARE_ARRAY)).worker.terminate();
        await follow(slot, 0);
      }),
  ],

  'zero: false': [UNWRITTEN, () => peek(unwritten(300), 5)],
  'zero: false, in a mapping': [UNWRITTEN, () => inMapping((host) => peek(host, 5), uninitialized)],
  'zero: false, through a stored pointer': [
    UNWRITTEN,
    async () => follow(await pointerTo(unwritten(300)), 5),
  ],
  'zeroed memory that was unwritten before': [
    null,
    () => {
      device.free(unwritten(300));
      return peek(allocate(300), 5);
    },
  ],
  'what a kernel wrote': [null, () => poked(70)],
  'beside what a kernel wrote': [UNWRITTEN, () => poked(71)],
  'both ends of a fill': [null, () => filled(65).then(() => filled(130))],
  'before a fill': [UNWRITTEN, () => filled(64)],
  'after a fill': [UNWRITTEN, () => filled(131)],
  'a strided upload': [null, () => afterStrided(209)],
  'between the runs of a strided upload': [UNWRITTEN, () => afterStrided(110)],
  'a copy of written bytes, and what lies round it': [
    null,
    async () => {
      for (const at of [6, 7, 103, 207]) await copied(at);
    },
  ],
  'the first unwritten byte of a copy': [UNWRITTEN, () => copied(104)],
  'the last unwritten byte of a copy': [UNWRITTEN, () => copied(206)],

  'an array from before a shutdown': [
    FREED,
    async () => {
      const slot = await pointerTo(allocate(300));
      await device.shutdown();
      await follow(slot, 0, allocate(300, { name: 'b' }));
    },
  ],
};
