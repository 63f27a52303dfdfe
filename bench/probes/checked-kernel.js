// Runs the problem that KERNEL names on device arrays, which OFFLOAD_CHECK does not copy. With PEAK
// set it prints the most memory that one run took. Otherwise it is a contender.
import { getDevice, registerModule } from 'gpu-offload';
import { millisecondsOf, serve } from '../peers/serve.js';
import { checkOutput, fileOf, inputOf, PLACES, problems } from '../support/cpu-problems.js';

// A kernel that cannot be checked runs unchecked, with only a warning.
process.on('warning', (warning) => {
  throw warning;
});

const { KERNEL, PEAK, OFFLOAD_CHECK } = process.env;
const problem = problems[KERNEL];
const device = getDevice('cpu');
const kernel = registerModule({ file: fileOf(problem) }).kernel(KERNEL);
const [x, y] = [0, 1].map(() => device.allocate(Float32Array, problem.length));
// It stays alive, so that the shadow cannot take its place in the peak.
export const input = inputOf(problem);
await device.copy(x, input);

function run(count) {
  for (let i = 0; i < count; i++) device.queue.launch(kernel, ...problem.launch(x, y));
  return device.queue.wait();
}

await run(1);
const peak = 1024 * process.resourceUsage().maxRSS;
checkOutput(problem, await y.subarray(0, Math.max(...PLACES) + 1).read());

if (PEAK) {
  console.log(peak);
} else {
  const count = OFFLOAD_CHECK === '0' ? 5 : 1;
  await serve(async () => (await millisecondsOf(() => run(count))) / count);
}
