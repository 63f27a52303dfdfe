import { to } from 'gpu-offload';
import { atMost, compare, inProcess } from '../support/compare.js';
import { device, kernelNamed, OURS } from '../support/device.js';
import { useEitherEngine } from '../support/engines.js';
import { cLoop, gpuJs, webgpu } from '../support/peers.js';
import { jacobiLoop, jacobiProblem } from '../support/problems.js';

useEitherEngine();

const n = 2048;
const count = 20;
const { input, output, check } = jacobiProblem(n);
const jacobi = kernelNamed('jacobi');
await device.enterData(to(input), to(output));

await compare(
  'A Jacobi sweep over 2048² floats that are present',
  await inProcess(OURS, {
    count,
    run(times) {
      for (let i = 0; i < times; i++) {
        device.queue.launch(jacobi, { threads: [n, n] }, n, input, output);
      }
      return device.queue.wait();
    },
    check: async () => check(await device.mapped(output).read()),
  }),
  await cLoop('jacobi', n, count),
  await inProcess('a JS loop', {
    run: () => jacobiLoop(n, input, output),
    check: () => check(output),
  }),
  atMost(1 / 3, await gpuJs('jacobi', n, count)),
  atMost(1 / 3, await webgpu('jacobi', n, count)),
);
