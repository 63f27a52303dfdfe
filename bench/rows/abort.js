import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { compare, inProcess } from '../support/compare.js';
import { device, kernelNamed } from '../support/device.js';
import { useEitherEngine } from '../support/engines.js';
import { median, report, sample, units } from '../support/report.js';

useEitherEngine();

const BLOCKS = 1000;
const churn = kernelNamed('churn');
const states = device.allocate(Uint32Array, BLOCKS);
const count = device.allocateManaged(Int32Array, 1);

async function timeOfBlock(turns) {
  const start = performance.now();
  await device.launch(churn, { grid: 1, block: 1 }, turns, states, count);
  return performance.now() - start;
}

await timeOfBlock(1);
const turns = Math.round(1e6 / median(await sample(() => timeOfBlock(1e6))));

const latencies = await sample(async () => {
  await device.fill(states, 0);
  const controller = new AbortController();
  const queue = device.createQueue({ signal: controller.signal });
  count[0] = 0;
  for (let i = 0; i < 10; i++)
    queue.launch(churn, { grid: BLOCKS, block: 1 }, turns, states, count);
  await setTimeout(30);
  const start = performance.now();
  controller.abort();
  await assert.rejects(queue.wait(), { code: 'ABORT_ERR' });
  const latency = performance.now() - start;

  const [done] = count;
  await setTimeout(10);
  assert(done > 0 && count[0] === done, 'The kernel had started, and has stopped.');
  await queue.close();
  return latency;
});
console.log(`From abort() until the device is free, with ten launches of ${BLOCKS} blocks queued`);
await device.fill(states, 0);
report('one block', await sample(() => timeOfBlock(turns)), units.milliseconds);
report('the abort', latencies, units.milliseconds);
report('the slowest abort', [Math.max(...latencies)], units.milliseconds, 20);

const n = 2 ** 18;
const saxpy = kernelNamed('saxpy');
const [x, y] = [await device.upload(new Float32Array(n).fill(1)), device.allocate(Float32Array, n)];

function onQueue(name, options) {
  const queue = device.createQueue(options);
  return inProcess(name, {
    count: 1000,
    run(times) {
      for (let i = 0; i < times; i++) queue.launch(saxpy, n, n, 2, x, y);
      return queue.wait();
    },
    check: async () => assert((await y.at(-1)) >= 2),
  });
}

await compare(
  'What being abortable costs the briefest blocks: saxpy on 256K floats',
  await onQueue('a queue with a signal', { signal: new AbortController().signal }),
  await onQueue('one without'),
);
