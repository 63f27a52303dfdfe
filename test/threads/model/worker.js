// Issues one thread's steps, and notes where each stands in lock order.
import { parentPort, workerData } from 'node:worker_threads';
import * as offload from 'gpu-offload';
import { gc } from '../../support/gc.js';
import { Store } from '../../support/internals.js';
import { abortSomeWork, TALLY_SOURCE } from './aborts.js';
import { ARRAYS, BUFFERS, ELEMENTS, initialValue, QUEUES, sharerOf, stepsOf } from './program.js';

const { deviceId, thread, buffers, tally, counters } = workerData;
const [TICKET, TURN] = [0, 1];

const device = offload.getDevice(deviceId);
const queues = [device.queue, ...Array.from({ length: QUEUES - 1 }, () => device.createQueue())];
// Most of a refusal's cost is its stack.
Error.stackTraceLimit = 0;
const module = offload.registerModule(`
  struct Part { int n; int* x; };
  struct Job { int value; Part first; const Part* second; };
  __device__ void addTo(Part part, int value) {
    for (int i = 0; i < part.n; i++) atomicAdd(&part.x[i], value);
  }
  __global__ void flat(int value, int m, int* a, int n, int* b) {
    addTo({m, a}, value), addTo({n, b}, value);
  }
  __global__ void byValue(int value, Part a, Part b) { addTo(a, value), addTo(b, value); }
  __global__ void byPointer(const Job* job) {
    addTo(job->first, job->value), addTo(*job->second, job->value);
  }
  __global__ void put(int value, int* place) { *place = value; }
  __global__ void fromMemory(const int* value, Part a, Part b) { addTo(a, *value), addTo(b, *value); }
  __global__ void gate(unsigned long long address) { while (*(volatile int*)address == 0) {} }
  ${TALLY_SOURCE}`);
const NAMES = ['flat', 'byValue', 'byPointer', 'put', 'fromMemory', 'gate', 'tallyUp'];
const [flat, byValue, byPointer, put, fromMemory, gate, tallyUp] = NAMES.map((name) =>
  module.kernel(name),
);
const ONE_THREAD = { grid: 1, block: 1 };

/** The rules are the same however deep a pointer lies. */
function launchOf({ value }, first, second) {
  const launches = [
    [flat, ONE_THREAD, value, first.n, first.x, second.n, second.x],
    [byValue, ONE_THREAD, value, first, second],
    [byPointer, ONE_THREAD, { value, first, second }],
  ];
  return launches[value % launches.length];
}

let isEnding = false;
const scratches = [];

function addToBoth(step, first, second) {
  on(step, (queue) => {
    if (!isEnding || step.value % 2 === 0) return queue.launch(...launchOf(step, first, second));
    // The first kernel writes only this thread's memory, but must outlive the thread all the same.
    const scratch = device.allocate(Int32Array, 1);
    scratches.push(scratch);
    queue.launch(put, ONE_THREAD, step.value, scratch);
    return queue.launch(fromMemory, ONE_THREAD, scratch, first, second);
  });
}

// A step takes effect in the last lock that it holds.
let ticket = 0;
const takeTicket = () => (ticket = Atomics.add(counters, TICKET, 1) + 1);
const { lockUnopened } = Store.prototype;
Store.prototype.lockUnopened = function () {
  lockUnopened.call(this);
  takeTicket();
};

// Mostly views that the runtime has met, since it remembers where it found those.
const views = [];
let uses = 0;
function viewOf({ buffer, begin, end }) {
  const key = (buffer * ELEMENTS + begin) * (ELEMENTS + 1) + end;
  if (views[key] === undefined || ++uses % 16 === 0)
    views[key] = buffers[buffer].subarray(begin, end);
  return views[key];
}

const clausesOf = (step) =>
  step.clauses.map((clause) => offload[clause.type](viewOf(clause), clause.options));
const partsOf = (step) => clausesOf(step).map((x) => ({ n: x.view.length, x }));
const regions = [];
const graphs = [];
/** For each shared array: what share() gave, and this thread's references, oldest first. */
let shares;
const references = Array.from({ length: ARRAYS }, () => []);

async function shareOwn() {
  await device.load(module);
  const own = {};
  for (let array = 0; array < ARRAYS; array++) {
    if (sharerOf(array) !== thread) continue;
    const values = new Int32Array(ELEMENTS).map((_, index) => initialValue(BUFFERS + array, index));
    references[array].push(await device.upload(values));
    own[array] = references[array][0].share();
  }
  return own;
}

const isStale = (error) => error.message.startsWith('This queue is from before a shutdown');

function on({ queue }, call) {
  for (;;) {
    try {
      return call(queues[queue]);
    } catch (error) {
      if (!isStale(error)) throw error;
      void queues[queue].close();
      queues[queue] = device.createQueue();
    }
  }
}

/** The shutdown that made a queue stale has drained it. */
const drain = ({ queue }) =>
  queues[queue].wait().catch((error) => isStale(error) || Promise.reject(error));

const ACTIONS = {
  enter: (step) => on(step, (queue) => queue.enterData(...clausesOf(step))),
  exit: (step) => on(step, (queue) => queue.exitData(...clausesOf(step))),
  update: (step) => on(step, (queue) => queue.update(...clausesOf(step))),
  launch: (step) => addToBoth(step, ...partsOf(step)),
  async capture(step) {
    const launch = launchOf(step, ...partsOf(step));
    graphs.push(
      await device.capture((commands) => [1, 2].forEach(() => commands.launch(...launch))),
    );
  },
  replay: (step) => graphs.length > 0 && on(step, (queue) => queue.replay(graphs.at(-1))),
  close: () => graphs.shift()?.close(),
  abort: (step) => abortSomeWork(device, tallyUp, tally, viewOf(step), step.value),
  begin: (step) =>
    new Promise((entered, refused) => {
      const body = () => new Promise((finish) => (regions.push({ finish, over }), entered()));
      const over = device.region(clausesOf(step), body);
      over.catch(refused);
    }),
  end() {
    const region = regions.shift();
    region?.finish();
    return region?.over;
  },
  pin: (step) => device.pin(viewOf(step)),
  unpin: (step) => device.unpin(viewOf(step)),
  open: ({ array }) => void references[array].push(offload.openShared(shares[array])),
  // A shutdown may come between a free's check and its release. Disposing succeeds either way.
  free: ({ array }) => references[array].shift()?.[Symbol.dispose](),
  addToShared(step) {
    const { array, begin, end } = step;
    const part = references[array].at(-1)?.subarray(begin, end);
    if (part === undefined) return;
    addToBoth(step, { n: part.length, x: part }, { n: 0, x: null });
  },
  wait: (step) => drain(step),
  shutdown: () => device.shutdown(),
};

function awaitTurn(turn) {
  for (let now; (now = Atomics.load(counters, TURN)) !== turn;) Atomics.wait(counters, TURN, now);
}

/** Steps that have a `turn` go one at a time. Otherwise the threads race. */
async function run(steps) {
  const results = [];
  for (const step of steps) {
    if (step.turn !== undefined) awaitTurn(step.turn);
    // A step that takes no lock changes nothing, as it would at the very start.
    ticket = 0;
    let outcome = 'ok';
    try {
      const pending = ACTIONS[step.action](step);
      if (pending) await pending;
    } catch (error) {
      outcome = error.code ?? error.stack;
    }
    // These depend on the thread's own earlier steps, so they cannot stand at the start.
    if (ticket === 0 && ['replay', 'close'].includes(step.action)) takeTicket();
    // A graph is found stale with no lock, perhaps well after the one that replaced a stale queue.
    if (step.action === 'replay' && outcome === 'ERR_STALE_HANDLE') takeTicket();
    results.push(ticket, outcome);
    if (step.turn !== undefined) {
      Atomics.add(counters, TURN, 1);
      Atomics.notify(counters, TURN);
    }
  }
  if (!isEnding) await Promise.all(queues.map((_, queue) => drain({ queue })));
  return results;
}

parentPort.on('message', async (message) => {
  const { steps, seed, length, cleansUp, collects, sharesOwn, lastSteps } = message;
  if (collects) return parentPort.postMessage(gc());
  if (sharesOwn) return parentPort.postMessage(await shareOwn());
  if (lastSteps) {
    isEnding = true;
    for (let queue = 0; queue < QUEUES; queue++)
      on({ queue }, (each) => each.launch(gate, ONE_THREAD, message.gate));
    return parentPort.postMessage(await run(lastSteps));
  }
  ({ shares } = message);
  if (cleansUp)
    for (const own of references) own.splice(0).forEach((array) => array[Symbol.dispose]());
  const ends = [
    ...regions.map(() => ({ action: 'end' })),
    ...graphs.map(() => ({ action: 'close' })),
  ];
  parentPort.postMessage(await run(cleansUp ? ends : (steps ?? stepsOf(seed, thread, length))));
});
