import assert from 'node:assert/strict';
import { device, kernelNamed } from '../support/device.js';
import { settledRss } from '../support/process.js';
import { report, units } from '../support/report.js';

const saxpy = kernelNamed('saxpy');
const n = 1024;
const [x, y] = [new Float32Array(n).fill(1), new Float32Array(n)];

async function cycle(times) {
  y.fill(0);
  for (let i = 0; i < times; i++) {
    await device.launch(saxpy, n, n, 1, x, y);
    await device.shutdown();
  }
  assert(y.every((value) => value === times));
}

await cycle(100);
const before = await settledRss();
const start = performance.now();
await cycle(1000);
const each = (performance.now() - start) / 1000;

console.log('1,000 cycles of launch and shutdown, after 100 to warm up');
report('growth of RSS', [(await settledRss()) - before], units.bytes, 10e6);
report('one cycle', [each], units.milliseconds);
