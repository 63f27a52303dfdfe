// Each kind of call, for a thread that dies in it. An entry prepares, and returns the call itself.
// The survivor has mapped `x` and `y`, which hold 1 on the device and 0 on the host, and pinned `pinned`.
import { ONE_THREAD, SOURCE } from '../../support/kernels.js';

const GLOBAL = '__device__ int counter;';

async function loadAdd({ device, registerModule }) {
  const add = registerModule({ source: SOURCE, name: 'tests' }).kernel('add');
  await device.launch(add, 0, 0, 0, null);
  return add;
}

const warmPool = ({ device }) => device.free(device.allocate(Int32Array, 1));

export const CALLS = {
  'enterData, from the driver':
    ({ device, to, x }) =>
    () =>
      device.queue.enterData(to(x), to(new Int32Array(4), { name: 'own' })),

  "exitData, of the survivor's references":
    ({ device, from, x, y }) =>
    () =>
      device.queue.exitData(from(x), from(y)),

  'enterData and exitData, of one clause each'(context) {
    const { device, from, release, to, x } = context;
    const own = new Int32Array(4);
    warmPool(context);
    // This leaves a spare record, which the next mapping takes.
    device.queue.enterData(to(own));
    device.queue.exitData(release(own));
    return () => {
      for (const view of [own, x]) device.queue.enterData(to(view));
      device.queue.exitData(from(own));
      device.queue.exitData(release(x));
    };
  },

  update:
    ({ device, from, x, y }) =>
    () =>
      device.queue.update(from(x), from(y)),

  async launch(context) {
    const add = await loadAdd(context);
    warmPool(context);
    return () => context.device.queue.launch(add, ONE_THREAD, 1, 1, new Int32Array(1));
  },

  async 'launch, with pointers behind a pointer'(context) {
    const { device, registerModule, x } = context;
    const gather = registerModule({ source: SOURCE, name: 'tests' }).kernel('gather');
    await device.launch(gather, 0, null, null);
    const array = device.allocate(Int32Array, 1);
    return () => device.queue.launch(gather, ONE_THREAD, [x, array, new Int32Array(1)], array);
  },

  region:
    ({ device, to, x }) =>
    () =>
      device.region([to(x)], () => {}),

  'allocate and free'(context) {
    warmPool(context);
    return () => warmPool(context);
  },

  upload(context) {
    warmPool(context);
    return () => context.device.upload(Int32Array.of(1));
  },

  'share, and free the last reference'({ device, openShared, predecessor }) {
    let opened;
    predecessor((other) => (opened = openShared(other.device.allocate(Int32Array, 1).share())));
    const own = device.allocate(Int32Array, 1, { name: 'own' });
    return () => (own.share(), device.free(opened));
  },

  'fill, copy and record'({ device, x }) {
    const array = device.allocate(Int32Array, 4);
    return () => {
      device.queue.fill(array, 2);
      device.queue.copy(array, device.mapped(x));
      device.queue.record();
    };
  },

  async 'capture, replay and close'(context) {
    const [{ device, x }, add] = [context, await loadAdd(context)];
    const array = device.allocate(Int32Array, 4);
    return async () => {
      const graph = await device.capture((commands) => {
        commands.launch(add, 4, 4, 0, x);
        commands.fill(array, 1);
      });
      device.queue.replay(graph);
      graph.close();
    };
  },

  'associate and disassociate'({ device }) {
    const [view, array] = [new Int32Array(1), device.allocate(Int32Array, 1)];
    return () => (device.associate(view, array), device.disassociate(view));
  },

  'pin and unpin'({ device, pinned }) {
    const own = new Int32Array(4096);
    return () => (device.pin(own), device.unpin(own), device.unpin(pinned));
  },

  'allocatePinned and free':
    ({ device }) =>
    () =>
      device.free(device.allocatePinned(Int32Array, 4)),

  'register, load and unregister':
    ({ device, registerModule }) =>
    async () => {
      const module = registerModule(GLOBAL);
      module.global('counter', new Int32Array(1));
      await device.load(module);
      module.unregister();
    },

  trim(context) {
    warmPool(context);
    return () => context.device.trim();
  },

  shutdown:
    ({ device }) =>
    () =>
      device.shutdown(),

  'recovering from the death of another'({ device, predecessor }) {
    device.stats();
    predecessor(({ device, alloc }, mortal) => {
      device.queue.enterData(alloc(new Int32Array(1)));
      mortal.dieAfter(12);
      device.allocate(Int32Array, 0);
    });
    return () => device.stats();
  },
};

/** The survivor has shared an array that holds 7, as `shared`. */
export const SHARED_CALLS = {
  'openShared and free':
    ({ device, openShared, shared }) =>
    () =>
      device.free(openShared(shared)),

  "releasing a dead thread's reference"({ device, predecessor, shared }) {
    device.stats();
    predecessor(({ openShared }) => openShared(shared));
    return () => device.stats();
  },
};

/** The survivor has mapped `x` on cuda:0 and `y` on cuda:1. */
export const PEER_CALLS = {
  'a copy between two GPUs'({ device, getDevice, x, y }) {
    const [source, target] = [device.mapped(x), getDevice('cuda:1').mapped(y)];
    return () => device.queue.copy(target, source);
  },
};
