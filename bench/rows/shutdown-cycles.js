import assert from 'node:assert/strict';
import { device, kernelNamed } from '../support/device.js';
import { useEitherEngine } from '../support/engines.js';
import { settledRss } from '../support/process.js';
import { report, sample, units } from '../support/report.js';

useEitherEngine();

const saxpy = kernelNamed('saxpy');
const n = 1024;
const [x, y] = [new Float32Array(n).fill(1), new Float32Array(n)];

async function growthOver(cycles) {
  const before = await settledRss();
  y.fill(0);
  for (let i = 0; i < cycles; i++) {
    await device.launch(saxpy, n, n, 1, x, y);
    await device.shutdown();
  }
  assert(y.every((value) => value === cycles));
  return (await settledRss()) - before;
}

console.log('Growth of RSS over 1,000 cycles of launch and shutdown');
// V8 starts its optimising compiler and grows its heap during these.
report('the first 1,000, to warm up', [await growthOver(1000)], units.bytes);
const later = await sample(() => growthOver(1000));
report('each later 1,000', later, units.bytes);
report('the worst of those', [Math.max(...later)], units.bytes, 10e6);
