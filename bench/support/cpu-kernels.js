// Compares the CPU device's kernels with C and PoCL, each held to the same cores.
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { atMost, compare } from './compare.js';
import { PLACES, problems } from './cpu-problems.js';
import { absent, compile, start } from './peers.js';

const POCL = '/etc/OpenCL/vendors/pocl.icd';

const ours = fileURLToPath(new URL('../probes/cpu-kernel.js', import.meta.url));
const loops = compile('g++', 'cpu-kernels', ['-O3', '-march=native', '-ffast-math']);

const [, allowed] = /^Cpus_allowed_list:\s*(.*)/m.exec(readFileSync('/proc/self/status', 'utf8'));
const cores = allowed.split(',').flatMap((span) => {
  const [first, last = first] = span.split('-').map(Number);
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
});

function onCores(count, name, command, env) {
  return start(name, 'taskset', ['--cpu-list', cores.slice(-count).join(), ...command], env);
}

const device = (count, ...args) =>
  onCores(count, count === 1 ? 'one core' : 'two cores', [process.execPath, ours, ...args]);

function peerArguments({ loop, size, at }, count) {
  const [place] = PLACES;
  return [loop, size, count, place, at(place)];
}

function pocl(problem) {
  if (!existsSync(POCL) || !existsSync('/usr/include/CL/cl.h')) return absent('pocl');
  const program = compile('g++', 'pocl', ['-O2', '-lOpenCL']);
  // The variable for its count of threads has two names, by version.
  const env = { OCL_ICD_VENDORS: POCL, POCL_MAX_PTHREAD_COUNT: 1, POCL_CPU_MAX_CU_COUNT: 1 };
  return onCores(1, 'PoCL', [program, ...peerArguments(problem, problem.count)], env);
}

/** `ceiling` bounds our time over C's. With `aheadOfPocl`, 1 bounds it over PoCL's. */
export async function compareWithC(kernel, { ceiling, fastMath, aheadOfPocl } = {}) {
  const problem = problems[kernel];
  const c = await onCores(1, 'C', [loops, ...peerArguments(problem, Math.max(problem.count, 10))]);
  await compare(
    `${problem.title}${fastMath ? ', with fastMath' : ''}`,
    await device(1, kernel, ...(fastMath ? ['fastMath'] : [])),
    atMost(ceiling, c),
    ...(aheadOfPocl ? [atMost(1, await pocl(problem))] : []),
  );
}

export async function compareWithOneCore(kernel) {
  const title = `${kernel} on two cores`;
  if (cores.length === 1) return console.log(`Skipped ${title}: there is only one.`);
  await compare(title, await device(2, kernel), atMost(1 / 1.7, await device(1, kernel)));
}
