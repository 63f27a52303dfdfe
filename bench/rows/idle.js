import { setTimeout } from 'node:timers/promises';
import { to } from 'gpu-offload';
import { device, kernelNamed } from '../support/device.js';
import { useEitherEngine } from '../support/engines.js';
import { saxpyProblem } from '../support/problems.js';
import { report, sample, units } from '../support/report.js';

useEitherEngine();

// Large enough to start every thread of the device.
const n = 2 ** 22;
const { a, x, y, check } = saxpyProblem(n);
await device.enterData(to(x));
await device.launch(kernelNamed('saxpy'), n, n, a, x, y);
check(y);
await setTimeout(200);

async function cpuInOneSecond() {
  const before = process.cpuUsage();
  await setTimeout(1000);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

console.log('An idle process with a started device and a live mapping');
// Node's own timer accounts for a part of a millisecond.
report('CPU time in a second', await sample(cpuInOneSecond), units.milliseconds, 1);
