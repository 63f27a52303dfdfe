import assert from 'node:assert/strict';
import { from, registerModule, to } from 'gpu-offload';
import { delayDuring } from '../support/delay.js';
import { device } from '../support/device.js';
import { useEitherEngine } from '../support/engines.js';
import { report, sample, units } from '../support/report.js';

useEitherEngine();

process.env.OFFLOAD_CACHE_BYTES = '0';

async function show(title, measure) {
  const runs = await sample(measure);
  const all = (key) => runs.map((run) => run[key]);
  console.log(`Time between ticks of a 1 ms timer, ${title}`);
  report('99th percentile', all('p99'), units.milliseconds, 5);
  report('longest', all('max'), units.milliseconds);
}

const bytes = Buffer.alloc(2 ** 30, 7);
await show('while 1 GB is mapped and brought back', async () => {
  const delay = await delayDuring(async () => {
    await device.enterData(to(bytes));
    bytes[bytes.length - 1] = 0;
    await device.exitData(from(bytes));
  });
  assert.equal(bytes.at(-1), 7);
  return delay;
});

let version = 0;
await show('during a compile', async () => {
  const result = new Int32Array(1);
  const source = `__global__ void put(int* out) { *out = ${++version}; }`;
  const delay = await delayDuring(() =>
    device.launch(registerModule(source).kernel('put'), 1, result),
  );
  assert.equal(result[0], version);
  return delay;
});
