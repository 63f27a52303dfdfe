// Puts each of gpu-offload/algorithms beside CuPy's, on one GPU.
import { fileURLToPath } from 'node:url';
import { algorithmProblems, checkProblem, timed } from '../support/algorithm-problems.js';
import { atMost, compare } from '../support/compare.js';
import { start } from '../support/peers.js';
import { hasCupy } from './has-cupy.js';

const COUNT = 20;
/** The most that our time may be over CuPy's, where that is not 1.5. */
const TARGETS = { map: 1.1, reduce: 1.1 };

async function startCupy(name, device, n) {
  if (device.kind !== 'cuda') return { name, skipped: 'it needs a real NVIDIA GPU' };
  if (!hasCupy()) return { name, skipped: 'python3 cannot import cupy' };
  const program = fileURLToPath(new URL('cupy-algorithms.py', import.meta.url));
  return start(name, 'python3', [program, device.id.split(':')[1], n]);
}

/** On a stand-in it only checks the results. `startPeer` is that of run.js. */
export async function compareAlgorithms(device, isStandIn, startPeer) {
  const n = isStandIn ? 5000 : 64 * 2 ** 20;
  const problems = await algorithmProblems(device, n);
  const cupy = isStandIn ? {} : await startPeer('CuPy', (name) => startCupy(name, device, n));
  for (const [name, problem] of Object.entries(problems)) {
    await checkProblem(problem);
    if (isStandIn) {
      console.log(`${problem.title}: ran`);
      continue;
    }
    const measure = () => cupy.measure(`${name} ${COUNT}`);
    await compare(
      `\n${problem.title}, on 64M floats`,
      timed('gpu-offload', COUNT, problem.run),
      atMost(TARGETS[name] ?? 1.5, { name: cupy.name, skipped: cupy.skipped, measure }),
    );
  }
  cupy.stop?.();
}
