// cpu-kernel.js KERNEL [fastMath]: a contender in a process of its own, which can be held to a core.
import { getDevice, registerModule, to } from 'gpu-offload';
import { millisecondsOf, serve } from '../peers/serve.js';
import { checkOutput, fileOf, inputOf, problems } from '../support/cpu-problems.js';

const [name, fastMath] = process.argv.slice(2);
const problem = problems[name];
const device = getDevice('cpu');
const file = fileOf(problem);
const kernel = registerModule({ file, fastMath: fastMath !== undefined }).kernel(name);
const [x, y] = [inputOf(problem), new Float32Array(problem.length)];
await device.enterData(to(x), to(y));

function run(count) {
  for (let i = 0; i < count; i++) device.queue.launch(kernel, ...problem.launch(x, y));
  return device.queue.wait();
}

await run(1);
checkOutput(problem, await device.mapped(y).read());
// The ptx engine is quick enough to take as many runs in a round as the C does.
const count =
  process.env.OFFLOAD_CPU_ENGINE === 'ptx' ? Math.max(problem.count, 10) : problem.count;
await serve(async () => (await millisecondsOf(() => run(count))) / count);
