// Compares each algorithm with a C loop on as many threads, and with JavaScript.
import { algorithmProblems, checkProblem, timed } from './algorithm-problems.js';
import { atMost, compare } from './compare.js';
import { device, OURS } from './device.js';
import { compile, start } from './peers.js';

const n = 16 * 2 ** 20;
const COUNT = 10;

/** `BENCH_ALGORITHMS=scan,sort` chooses among them. */
export async function compareAlgorithms() {
  const program = compile('g++', 'algorithms', ['-O3', '-march=native', '-fopenmp']);
  const env = { OMP_NUM_THREADS: device.properties.multiprocessors };
  const problems = await algorithmProblems(device, n);
  for (const name of process.env.BENCH_ALGORITHMS?.split(',') ?? Object.keys(problems)) {
    const { title, run, loop } = problems[name];
    await checkProblem(problems[name]);
    const others =
      name === 'sort'
        ? [atMost(1 / 3, timed('TypedArray sort', 1, loop))]
        : [
            atMost(1.5, await start('C', program, [name, n, COUNT], env)),
            atMost(1, timed('a JS loop', 1, loop)),
          ];
    await compare(
      `${title}, on 16M floats`,
      timed(OURS, name === 'sort' ? 1 : COUNT, run),
      ...others,
    );
  }
}
