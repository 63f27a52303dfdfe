// cpu-kernel.js KERNEL [fastMath]: a contender in a process of its own, which can be held to a core.
import assert from 'node:assert/strict';
import { getDevice, registerModule, to } from 'gpu-offload';
import { millisecondsOf, serve } from '../peers/serve.js';
import { inputOf, PLACES, problems } from '../support/cpu-problems.js';

const [name, fastMath] = process.argv.slice(2);
const problem = problems[name];
const device = getDevice('cpu');
const file = new URL('../kernels/cpu-kernels.cu', import.meta.url);
const kernel = registerModule({ file, fastMath: fastMath !== undefined }).kernel(name);
const [x, y] = [inputOf(problem), new Float32Array(problem.length)];
await device.enterData(to(x), to(y));

function run(count) {
  for (let i = 0; i < count; i++) device.queue.launch(kernel, ...problem.launch(x, y));
  return device.queue.wait();
}

await run(1);
const output = await device.mapped(y).read();
for (const at of PLACES) {
  const expected = problem.at(at);
  assert(
    Math.abs(output[at] - expected) <= 1e-3 * Math.abs(expected),
    `${name} is wrong at ${at}.`,
  );
}
await serve(async () => (await millisecondsOf(() => run(problem.count))) / problem.count);
