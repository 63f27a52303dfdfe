import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { atMost, compare, inProcess } from '../support/compare.js';

const count = 800_000;

async function team(name, size) {
  const file = new URL('../probes/mapping-worker.js', import.meta.url);
  const workers = Array.from({ length: size }, () => new Worker(file));
  function ask(message) {
    for (const worker of workers) worker.postMessage(message);
    return Promise.all(workers.map((worker) => once(worker, 'message')));
  }
  const run = (times) => ask(Math.ceil(times / size));
  return {
    ...(await inProcess(name, { count, run, check: () => ask('check') })),
    stop: () => workers.forEach((worker) => worker.terminate()),
  };
}

await compare(
  'Enter and exit of present arrays, 16 to a thread, for the same total work',
  await team('4 workers', 4),
  atMost(1.5, await team('one thread', 1)),
);
