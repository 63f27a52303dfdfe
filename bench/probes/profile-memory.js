// Runs 10 million operations in a loop that never yields, and prints the most memory that it took.
import assert from 'node:assert/strict';
import { registerModule } from 'gpu-offload';
import { device } from '../support/device.js';

/** The launch, an allocation, an upload, the kernel, a download and a free. */
const OPERATIONS_PER_LAUNCH = 6;
const LAUNCHES = Math.ceil(10e6 / OPERATIONS_PER_LAUNCH);

const count = registerModule('__global__ void count(int* x) { ++*x; }').kernel('count');
const x = new Int32Array(64);
await device.launch(count, { grid: 1, block: 1 }, x);

const profile = process.env.PROFILED ? (await import('gpu-offload/profile')).startProfile() : null;
const start = performance.now();
for (let i = 0; i < LAUNCHES; i++) device.queue.launch(count, { grid: 1, block: 1 }, x);
await device.queue.wait();
const ms = (performance.now() - start) / (LAUNCHES * OPERATIONS_PER_LAUNCH);

assert.equal(x[0], LAUNCHES + 1);
if (profile) assert.equal(profile.stop().operations, LAUNCHES * OPERATIONS_PER_LAUNCH);
console.log(JSON.stringify({ ms, peak: 1024 * process.resourceUsage().maxRSS }));
