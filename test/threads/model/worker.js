// Issues one thread's steps, and notes where each stands in lock order.
import { parentPort, workerData } from 'node:worker_threads';
import * as offload from 'gpu-offload';
import { Store } from '../../../dist/shared/store.js';
import { QUEUES, stepsOf } from './program.js';

const { deviceId, thread, buffers, counters } = workerData;
const [TICKET, TURN] = [0, 1];

const device = offload.getDevice(deviceId);
const queues = [device.queue, ...Array.from({ length: QUEUES - 1 }, () => device.createQueue())];
const addToBoth = offload
  .registerModule(
    `__global__ void addToBoth(int value, int m, int* a, int n, int* b) {
      for (int i = 0; i < m; i++) atomicAdd(&a[i], value);
      for (int i = 0; i < n; i++) atomicAdd(&b[i], value);
    }`,
  )
  .kernel('addToBoth');

// A step takes effect in the last lock that it holds.
let ticket = 0;
const { lockUnopened } = Store.prototype;
Store.prototype.lockUnopened = function () {
  lockUnopened.call(this);
  ticket = Atomics.add(counters, TICKET, 1) + 1;
};

const viewOf = ({ buffer, begin, end }) => buffers[buffer].subarray(begin, end);
const clausesOf = (step) => step.clauses.map((clause) => offload[clause.type](viewOf(clause), clause.options));
const regions = [];

const ACTIONS = {
  enter: (step) => queues[step.queue].enterData(...clausesOf(step)),
  exit: (step) => queues[step.queue].exitData(...clausesOf(step)),
  update: (step) => queues[step.queue].update(...clausesOf(step)),
  launch(step) {
    const [a, b] = clausesOf(step);
    queues[step.queue].launch(addToBoth, { grid: 1, block: 1 }, step.value, a.view.length, a, b.view.length, b);
  },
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
  wait: (step) => queues[step.queue].wait(),
  shutdown: () => device.shutdown(),
};

function awaitTurn(turn) {
  for (let now; (now = Atomics.load(counters, TURN)) !== turn; ) Atomics.wait(counters, TURN, now);
}

/** Steps that have a `turn` go one at a time. Otherwise the threads race. */
async function run(steps) {
  const results = [];
  for (const step of steps) {
    if (step.turn !== undefined) awaitTurn(step.turn);
    // For a step that needs no lock.
    ticket = Atomics.add(counters, TICKET, 1) + 1;
    let outcome = 'ok';
    try {
      const pending = ACTIONS[step.action](step);
      if (pending) await pending;
    } catch (error) {
      outcome = error.code ?? error.stack;
    }
    results.push(ticket, outcome);
    if (step.turn !== undefined) (Atomics.add(counters, TURN, 1), Atomics.notify(counters, TURN));
  }
  await Promise.all(queues.map((queue) => queue.wait()));
  return results;
}

parentPort.on('message', async ({ steps, seed, length, endsRegions }) => {
  const ends = regions.map(() => ({ action: 'end' }));
  parentPort.postMessage(await run(endsRegions ? ends : (steps ?? stepsOf(seed, thread, length))));
});
