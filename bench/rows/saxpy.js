import { to } from 'gpu-offload';
import { atMost, compare, inProcess } from '../support/compare.js';
import { device, kernelNamed, OURS } from '../support/device.js';
import { useEitherEngine } from '../support/engines.js';
import { cLoop, gpuJs, webgpu } from '../support/peers.js';
import { saxpyLoop, saxpyProblem } from '../support/problems.js';

useEitherEngine();

const n = 16 * 2 ** 20;
const count = 10;
const { a, x, y, check } = saxpyProblem(n);
const saxpy = kernelNamed('saxpy');
await device.enterData(to(x), to(y));

await compare(
  'saxpy on 16M floats that are present',
  await inProcess(OURS, {
    count,
    run(times) {
      for (let i = 0; i < times; i++) device.queue.launch(saxpy, n, n, a, x, y);
      return device.queue.wait();
    },
    check: async () => check(await device.mapped(y).read()),
  }),
  atMost(1.3, await cLoop('saxpy', n, count)),
  await inProcess('a JS loop', { run: () => saxpyLoop(n, a, x, y), check: () => check(y) }),
  atMost(1 / 3, await gpuJs('saxpy', n, count)),
  atMost(1 / 3, await webgpu('saxpy', n, count)),
);
